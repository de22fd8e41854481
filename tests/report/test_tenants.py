import zipfile

import polars as pl
import pytest
from helpers import dated

import footfall


def test_a_workbook_has_the_tenants_own_figures_and_no_small_ones(mall_analysis, tmp_path):
    busiest = mall_analysis["places"].filter(kind="place").row(0, named=True)
    file = mall_analysis.export(tmp_path / "out", tenant=busiest["name"].upper())["file"].item()
    sheets = pl.read_excel(file, sheet_id=0, infer_schema_length=None)
    assert list(sheets) == [
        "Summary",
        "Days",
        "Weeks",
        "Hours",
        "Came from",
        "Went to",
        "Also visited",
    ]
    assert str(busiest["visits"]) in sheets.pop("Summary").to_series(1)
    assert all(sheet["visitors"].min() >= 5 for sheet in sheets.values())


def test_names_are_neither_formulas_nor_paths(tmp_path):
    names = ["=1+1", "{=2+2}", "../../up", "https://example.org"]
    log = dated(
        *((f"v{v}", 0, 10 + n / 6, 10, name) for v in range(6) for n, name in enumerate(names))
    )
    files = footfall.analyze(log, out=tmp_path / "results").export(tmp_path / "out")["file"]
    assert sorted(map(str, (tmp_path / "out").glob("*.xlsx"))) == sorted(files)
    assert len(files) == 4
    for file in files:
        with zipfile.ZipFile(file) as workbook:
            sheets = b"".join(
                workbook.read(name) for name in workbook.namelist() if "worksheets/" in name
            )
        assert b"<f" not in sheets
        assert b"<hyperlink" not in sheets


def test_an_unknown_tenant_is_named(mall_analysis, tmp_path):
    with pytest.raises(footfall.InputError, match="'Nobody'"):
        mall_analysis.export(tmp_path / "out", tenant="Nobody")


def test_tenants_can_be_exported_one_at_a_time(mall_analysis, tmp_path):
    for place in ("shop-001", "shop-002", "shop-001"):
        mall_analysis.export(tmp_path / "out", tenant=place)
    assert len(list((tmp_path / "out").glob("*.xlsx"))) == 2
