"""Means and intervals for the stored tables of detectors' AUCs.

Each row of such a table holds an area in the column ``auc``, and the same area without each group
of test images in the columns ``without 0``, ``without 1`` and so on. A mean or a difference of rows
is again such a row, which is what makes paired intervals easy.
"""

from typing import Any

import pandas as pd

from .._checks import check_counts, check_type


def mean_aucs(table: Any, by: str | list[str]) -> pd.DataFrame:
    """Average the AUCs, and their values without each group, over the rows that agree in ``by``.

    Parameters
    ----------
    table
        A DataFrame such as ``datasets.results("detection-trial")``. Rows with no AUC are ignored.
    by
        The names of the columns, or of the levels of the index, that become the result's index.

    Examples
    --------
    >>> import pandas as pd
    >>> runs = {"attack": "PGD", "auc": [0.6, 0.8], "without 0": [0.5, 0.7], "without 1": 0.8}
    >>> mean_aucs(pd.DataFrame(runs), "attack").loc["PGD"].tolist()
    [0.7, 0.6, 0.8]
    """
    columns = ["auc", *_left_out(table)]
    check_type("by", by, str | list, "a name or a list of names")
    known = [*table.columns, *table.index.names]
    if unknown := [name for name in ([by] if isinstance(by, str) else by) if name not in known]:
        raise ValueError(f"by must name columns of the table, and {unknown} are not")
    return table.dropna(subset="auc").groupby(by, sort=False)[columns].mean()


def with_intervals(table: Any) -> pd.DataFrame:
    """Give each row's ``auc`` with the ends, ``low`` and ``high``, of its 95% jackknife interval.

    Parameters
    ----------
    table
        A DataFrame from :func:`mean_aucs`, or the difference of two. Rows with no AUC are dropped.

    Examples
    --------
    >>> import pandas as pd
    >>> row = {"auc": [0.7], "without 0": 0.69, "without 1": 0.7, "without 2": 0.71}
    >>> with_intervals(pd.DataFrame(row)).round(2)
       auc   low  high
    0  0.7  0.65  0.75
    """
    from ..detection import jackknife  # here, so that the ranking pages load without torch

    columns = _left_out(table)
    table = table.dropna(subset="auc")
    low, high = jackknife(table["auc"].to_numpy(), table[columns].to_numpy())
    return table[["auc"]].assign(low=low, high=high)


def plus_minus(table: Any, digits: int = 2) -> pd.Series:
    """Write each row's ``auc`` with its sign, and with the half-width of its 95% interval.

    Parameters
    ----------
    table
        The difference of two DataFrames from :func:`mean_aucs`. Rows with no AUC are dropped.
    digits
        The number of decimal places.

    Examples
    --------
    >>> import pandas as pd
    >>> row = {"auc": [0.1], "without 0": 0.09, "without 1": 0.1, "without 2": 0.11}
    >>> plus_minus(pd.DataFrame(row)).item()
    '+0.10 ± 0.05'
    """
    check_counts(0, digits=digits)
    rows = with_intervals(table)
    pairs = zip(rows["auc"], rows["high"] - rows["auc"], strict=True)
    return pd.Series([f"{a:+z.{digits}f} ± {reach:.{digits}f}" for a, reach in pairs], rows.index)


def _left_out(table: Any) -> list[str]:
    check_type("table", table, pd.DataFrame, "a DataFrame")
    columns = [name for name in table if str(name).startswith("without ")]
    if "auc" not in table or len(columns) < 2:
        raise ValueError("table needs the columns 'auc', 'without 0', 'without 1' and so on")
    return columns
