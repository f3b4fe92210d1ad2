"""The joins without an engine: options, records, dividing and searching."""
