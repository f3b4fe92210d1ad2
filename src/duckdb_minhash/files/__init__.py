"""Reading and writing files, so that no row is lost and no value is changed."""
