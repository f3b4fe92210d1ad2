"""pandas, Polars, Hugging Face and Arrow tables behind one interface. Only Arrow is imported."""

import secrets
import sys
from typing import Any

import numpy as np
import pyarrow as pa

from ..columns import arrays
from ..errors import MinhashError
from ..queries.ranking import category_ranks


def _as_ranked(column: Any, name: Any) -> Any:
    if not getattr(column.type, "ordered", False):
        return column
    return category_ranks(pa.table([column], ["x"])[0], name)


class ArrowFrame:
    def __init__(self, data: Any) -> None:
        self.data = data

    @property
    def names(self) -> list[Any]:
        return self.data.schema.names

    def column(self, index: int) -> Any:
        """A column as Arrow."""
        return self.data.column(index)

    def ranks(self, index: int) -> Any:
        """A column of which only the order matters: ordered categories are their ranks."""
        return _as_ranked(self.column(index), self.names[index])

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

    def column(self, index: int) -> Any:
        try:
            return pa.array(self.data.iloc[:, index], from_pandas=True)
        except UnicodeError as error:
            raise MinhashError(
                f"column {self.names[index]!r} must be valid Unicode, got: {error}"
            ) from None
        except (pa.ArrowException, OverflowError) as error:
            raise MinhashError(
                f"column {self.names[index]!r} must hold values of one type, got: {error.args[0]}"
            ) from None

    def ranks(self, index: int) -> Any:
        series = self.data.iloc[:, index]
        if getattr(series.dtype, "ordered", False):  # its categories need not suit Arrow
            return pa.array(series.cat.codes.to_numpy(), mask=series.isna().to_numpy())
        return super().ranks(index)

    def where(self, mask: np.ndarray) -> Any:
        return self.data.take(np.flatnonzero(mask))

    def like(self, table: pa.Table) -> Any:
        """Integers beside a missing one stay integers: as floats, long ids would change."""
        nullable = {
            column.type: sys.modules["pandas"]
            .array(np.empty(0, column.type.to_pandas_dtype()))
            .dtype
            for column in table.columns
            if column.null_count and pa.types.is_integer(column.type)
        }
        return table.to_pandas(types_mapper=nullable.get)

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

    def column(self, index: int) -> Any:
        series = self.data.to_series(index)
        if series.dtype == self._polars.Object:
            raise MinhashError(f"column {series.name!r} must have a Polars type, got Object")
        try:
            return series.to_arrow()
        except pa.ArrowException:
            raise MinhashError(
                f"column {series.name!r} must have a type that Arrow has too, got {series.dtype}; "
                "cast it"
            ) from None

    def ranks(self, index: int) -> Any:
        series = self.data.to_series(index)
        is_enum = series.dtype == self._polars.Enum
        return series.to_physical().to_arrow() if is_enum else self.column(index)

    def _as_given(self, frame: Any) -> Any:
        return frame.lazy() if self._is_lazy else frame

    def where(self, mask: np.ndarray) -> Any:
        return self._as_given(self.data.filter(self._polars.Series(mask)))

    def like(self, table: pa.Table) -> Any:
        return self._as_given(self._polars.from_arrow(table))


class DatasetFrame(ArrowFrame):
    """A Hugging Face Dataset. Its `data` would ignore `select`, `filter` and `shuffle`."""

    @property
    def names(self) -> list[Any]:
        return self.data.column_names

    def column(self, index: int) -> Any:
        return self.data.with_format("arrow", [self.names[index]])[:].column(0)

    def where(self, mask: np.ndarray) -> Any:
        return self.data.select(np.flatnonzero(mask))

    def like(self, table: pa.Table) -> Any:
        # Without a fingerprint, it would hash every row to make one.
        return sys.modules["datasets"].Dataset(table, fingerprint=secrets.token_hex(8))


def frame_of(data: Any) -> ArrowFrame:
    pandas, polars, datasets = map(sys.modules.get, ("pandas", "polars", "datasets"))
    if pandas and isinstance(data, pandas.DataFrame):
        return PandasFrame(data)
    if polars and isinstance(data, polars.DataFrame | polars.LazyFrame):
        return PolarsFrame(data)
    if isinstance(data, pa.Table | pa.RecordBatch | pa.RecordBatchReader):
        return ArrowFrame(pa.table(data))
    if isinstance(data, getattr(datasets, "Dataset", ())):  # a user's own module may have the name
        return DatasetFrame(data)
    is_split = isinstance(data, getattr(datasets, "DatasetDict", ()))
    raise MinhashError(
        "data must be a pandas or Polars DataFrame, an Arrow table, a Hugging Face Dataset, "
        f"a DuckDB relation or a path, got {type(data).__name__}"
        + ("; pass one split, as in data['train']" if is_split else "")
    )
