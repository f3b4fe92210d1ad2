"""pandas, Polars and Arrow tables behind one interface. Neither library is imported for it."""

import sys
from typing import Any

import numpy as np
import pyarrow as pa

from ..columns import arrays
from ..errors import MinhashError


class ArrowFrame:
    def __init__(self, data: Any) -> None:
        self.data = data

    @property
    def names(self) -> list[Any]:
        return self.data.schema.names

    def column(self, index: int, ranked: bool) -> Any:
        """A column as Arrow. If only its order matters, ordered categories are their ranks."""
        return self.data.column(index)

    def where(self, mask: np.ndarray) -> Any:
        """The rows of a mask. Slices are joined, as Arrow cannot filter every type."""
        try:
            return self.data.filter(arrays.from_flags(mask))
        except pa.ArrowNotImplementedError:
            edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
            runs = [self.data[start:end] for start, end in edges]
            return pa.concat_tables([self.data[:0], *runs]).combine_chunks()

    def like(self, table: pa.Table) -> Any:
        """A result as the same kind of frame."""
        return table

    def aligned(self, result: Any) -> Any:
        """A result that has one row for each of ours, with our row labels if there are any."""
        return result


class PandasFrame(ArrowFrame):
    @property
    def names(self) -> list[Any]:
        return list(self.data.columns)

    def column(self, index: int, ranked: bool) -> Any:
        series = self.data.iloc[:, index]
        if ranked and getattr(series.dtype, "ordered", False):
            series = series.cat.codes.where(series.notna())
        try:
            return pa.array(series, from_pandas=True)
        except UnicodeError as error:
            raise MinhashError(
                f"column {self.names[index]!r} must be valid Unicode, got: {error}"
            ) from None
        except (pa.ArrowException, OverflowError) as error:
            raise MinhashError(
                f"column {self.names[index]!r} must hold values of one type, got: {error.args[0]}"
            ) from None

    def where(self, mask: np.ndarray) -> Any:
        return self.data.take(np.flatnonzero(mask))

    def like(self, table: pa.Table) -> Any:
        return table.to_pandas()

    def aligned(self, result: Any) -> Any:
        return result.set_axis(self.data.index)


class PolarsFrame(ArrowFrame):
    def __init__(self, data: Any) -> None:
        self._polars = sys.modules["polars"]
        self._is_lazy = isinstance(data, self._polars.LazyFrame)
        self.data = data.collect() if self._is_lazy else data

    @property
    def names(self) -> list[Any]:
        return self.data.columns

    def column(self, index: int, ranked: bool) -> Any:
        series = self.data.to_series(index)
        if series.dtype == self._polars.Object:
            raise MinhashError(f"column {series.name!r} must have a Polars type, got Object")
        is_enum = series.dtype == self._polars.Enum
        try:
            return (series.to_physical() if ranked and is_enum else series).to_arrow()
        except pa.ArrowException:
            raise MinhashError(
                f"column {series.name!r} must have a type that Arrow has too, got {series.dtype}; "
                "cast it"
            ) from None

    def _as_given(self, frame: Any) -> Any:
        return frame.lazy() if self._is_lazy else frame

    def where(self, mask: np.ndarray) -> Any:
        return self._as_given(self.data.filter(self._polars.Series(mask)))

    def like(self, table: pa.Table) -> Any:
        return self._as_given(self._polars.from_arrow(table))


def frame_of(data: Any) -> ArrowFrame:
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(data, pandas.DataFrame):
        return PandasFrame(data)
    if polars and isinstance(data, polars.DataFrame | polars.LazyFrame):
        return PolarsFrame(data)
    if isinstance(data, pa.Table | pa.RecordBatch | pa.RecordBatchReader):
        return ArrowFrame(pa.table(data))
    raise MinhashError(
        "data must be a pandas or Polars DataFrame, an Arrow table, a DuckDB relation or a path, "
        f"got {type(data).__name__}"
    )
