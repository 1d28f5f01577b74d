import csv
import gzip
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trainer.errors import InputError
from trainer.sheets import files, read_sheet

CLEAN = 'id,name,mark,seen\n1,"Léon, “the pro”",3.5,1\n2,Amélie,4,0\n'
COLUMNS = ["id", "name", "mark", "seen"]


@pytest.fixture
def read(tmp_path):
    def read(content, columns=COLUMNS, name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_sheet(tmp_path / name, columns, **options)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", ",\n", "  \n", "\n\n", "\n,,,\n", "\n  \n")),
        CLEAN.rstrip(),
        "Name and mark, by id\nSaved in May\n\n" + CLEAN,
        "sep=;\nID; Name ;MARK;Seen\n1;Léon, “the pro”;3,5;TRUE\n2;Amélie;4,0;false\n",
        "seen\tnote\tmark\tname\tid\n1\tx\t3.5\tLéon, “the pro”\t1.0\n0\t\t4\tAmélie\t2.0\n",
        "id::name::mark::seen\n1::Léon, “the pro”::3.5::1\n2::Amélie::4::0\n",
        'id, name, mark, seen\n1, "Léon, “the pro”", 3.5, 1\n2, "Amélie", 4, 0\n',
        CLEAN.replace("seen\n", "seen,note\n"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, content):
    sheet = read(content)
    assert sheet.integers("id").tolist() == [1, 2]
    assert sheet.text("name") == ["Léon, “the pro”", "Amélie"]
    assert sheet.numbers("mark").tolist() == [3.5, 4]
    assert sheet.flags("seen").tolist() == [True, False]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("Title\nid,name,seen\n", "line 2: there is no column 'mark'. The header has: id, name, seen"),
        ("1,a,3,1\n", "If that is a row of data, add a header"),
        ("id,name,mark,Mark,seen\n", 'two columns are called "mark"'),
        (CLEAN + "3,a,b,3.5,1\n", "line 4: there are 5 cells, but 4 columns"),
        (CLEAN + '3,a,3,"1\n4,b,3,1\n', "line 4: a quoted cell does not end"),
        (CLEAN + '3,a,3,"1\n', "line 4: a quoted cell does not end"),
        (CLEAN + '\n3,"two\nlines",3,1\n4,a,n/a,1\n', 'line 7: mark "n/a" is not a number'),
        (CLEAN + "\n\n3,a,,1\n", "line 6: mark is empty"),
        (CLEAN + "3,a,1e999,1\n", "is not a number"),
        (CLEAN + '3,a,"1,234",1\n', "decimals or thousands"),
        (b"PK\x03\x04\x14\x00\x06\x00", "workbook"),
        (CLEAN.encode("utf-16-le"), "Save it as"),
    ],
)
def test_what_cannot_be_read_for_certain_is_refused_by_line(read, content, message):
    with pytest.raises(InputError, match=r"table\.csv") as error:
        read(content).numbers("mark")
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("row", "name"),
    [
        (r'"1";"A ""B"" C";"x"', 'A "B" C'),
        (r'"1";"A \"B\" C";"x"', 'A "B" C'),
        (r'"1";"\"A\"; \"B\"";"x"', '"A"; "B"'),
        (r'"1";"12\"";"x"', '12"'),
        (r"1;A \"B\" C;x", 'A "B" C'),
        (r'1;"C:\";x', "C:\\"),
        ('1;12" Single;x', '12" Single'),
        ('1\t"Odd Al" Smith\tx', '"Odd Al" Smith'),
        ('1\t"Open\tx', '"Open'),
    ],
)
def test_quotes_inside_a_cell_however_they_are_written(read, row, name):
    header = "id\tname\tnote\n" if "\t" in row else "id;name;note\n"
    assert read(header + row + "\n", ["id", "name"]).text("name") == [name]


@pytest.mark.parametrize("text", ['id,name\n1,"Odd Al" Smith\n', 'id\tname\n1\t"Odd Al" Smith\n2\t"B, The"\n'])
def test_quotes_that_fit_no_one_way_of_writing_are_refused(read, text):
    with pytest.raises(InputError, match=r"line \d: .*quote"):
        read(text, ["id", "name"])


@pytest.mark.parametrize("name", ["Pit №8", "BÚÉK", "High☆Speed!"])
def test_odd_letters_do_not_make_utf_8_pass_for_another_encoding(read, name):
    assert read(f"id,name\n1,{name}\n", ["id", "name"]).text("name") == [name]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("length", range(100, 108))
def test_the_encoding_is_found_wherever_its_sample_ends(read, monkeypatch, encoding, length):
    monkeypatch.setattr(files, "BLOCK_BYTES", length)
    text = "\ufeff" * (encoding != "utf-8") + "id,name\n" + "1,éé\n" * 50
    assert read(text.encode(encoding), ["id", "name"]).text("name") == ["éé"] * 50


def test_optional_columns_other_headings_and_blanks(read):
    sheet = read("Movie ID,mark\n7,\n8,2\n", {"id": ("id", "movieId"), "mark": ("mark",), "x": ("x",)}, optional={"x"})
    assert (sheet.text("id"), "x" in sheet, sheet.text("x")) == (["7", "8"], False, ["", ""])
    assert sheet.integers("mark", blank=-1).tolist() == [-1, 2]


def test_empty_rows_leave_no_value_behind(read):
    assert read(CLEAN + ",,,\n").codes("id")[0] == ["1", "2"]


def test_a_header_alone_is_a_table_of_no_rows(read):
    assert read("id,name,mark,seen\n").numbers("mark").tolist() == []


def test_lines_stay_right_across_blocks_and_both_parsers(read):
    rows = files.BLOCK_BYTES // 100 + 1000
    sheet = read("id,name\n" + f"1,{'x' * 100}\n" * rows + '2,"a\nb"\n3\n', ["id", "name"])
    assert (len(sheet), sheet.lines[-1], sheet.text("name")[-2:]) == (rows + 2, rows + 4, ["a\nb", ""])
    assert np.array_equal(sheet.lines[:rows], np.arange(2, rows + 2))


def test_gzip_is_read_up_to_the_limit(read, monkeypatch):
    packed = gzip.compress((CLEAN + "3,a,3,1\n" * 1000).encode())
    assert len(read(packed, name="table.csv.gz")) == 1002
    with pytest.raises(InputError, match="cut short"):
        read(packed[:-20], name="table.csv.gz")
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="limit"):
        read(packed, name="table.csv.gz")


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.lists(st.text('a1 ,;"\n\té', max_size=6), min_size=2, max_size=2)), st.sampled_from(",;\t"))
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, rows, separator):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows([["one", "two"], *rows])
    (file := tmp_path_factory.getbasetemp() / "written.csv").write_bytes(text.getvalue().encode())
    sheet = read_sheet(file, ["one", "two"])
    expected = [(one.split(), two.split()) for one, two in rows if (one + two).strip()]
    assert [(a.split(), b.split()) for a, b in zip(sheet.text("one"), sheet.text("two"), strict=True)] == expected
