"""What is read from each kind of file. LibreOffice wrote those in `samples/`, from the ones that are built here."""

import re
import zipfile
from base64 import b64decode
from datetime import date
from io import BytesIO
from pathlib import Path

import docx
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook
from PIL import Image

from bot.chat.platform import Attachment
from bot.documents.file_reader import FileReader, PostedFile
from bot.documents.worker import read
from personas.actions.attachments import receipt
from personas.documents.document import Document, numbered
from personas.documents.excerpts import overview
from personas.documents.splitting import Part, passages_of
from personas.log.events import Person
from personas.refusal import Refusal
from tests.support import documents
from tests.support.documents import COSTS, COSTS_AS_READ

ADA = Person(id="1", name="Ada")
SAMPLES = Path(__file__).parent / "samples"
BUILT = {
    ".pdf": lambda: documents.pdf("We ship in May.", table=COSTS),
    ".docx": lambda: documents.word("# Plan", "We ship in May."),
    ".xlsx": documents.workbook,
}
TABLE = "Item,Q1,Q2\nServers,,4200\nCafé licences,310,95\n"


@pytest.mark.parametrize("suffix", BUILT)
@pytest.mark.parametrize("program", ["a Python library", "LibreOffice"])
def test_a_table_survives_whichever_program_wrote_the_file(suffix, program):
    content = (SAMPLES / f"plan{suffix}").read_bytes() if program == "LibreOffice" else BUILT[suffix]()

    text = read("", content).text

    assert "| Item | Q1 | Q2 |\n" in text
    assert COSTS_AS_READ in text
    assert suffix == ".xlsx" or text.index("We ship in May.") < text.index("| Item")


@pytest.mark.parametrize(
    "content",
    [
        TABLE.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        TABLE.replace(",", "\t").encode("utf-16"),
        f"sep=;\r\n{TABLE.replace(',', ';')}".encode("utf-8-sig"),
        f",,\n{TABLE},,\n\n".replace("Servers", '"Servers"').replace("\n", ",,\r").encode(),
    ],
)
def test_a_csv_gives_the_same_passages_however_it_was_saved(content):
    assert read(".csv", content).text == f"§1\n| Item | Q1 | Q2 |\n|---|---|---|\n{COSTS_AS_READ}"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("It’s £400.", "cp1252"),
        ("Маяк стоит на скале, и смотритель зажигает его.", "cp1251"),
        ("灯台は岬の上に立っている。", "cp932"),
        ("€5", "utf-8"),
        ("Plain words. " * 20_000 + "€5", "utf-8"),
    ],
    ids=lambda value: value[:8],
)
def test_text_is_read_in_the_encoding_that_it_was_saved_in(text, encoding):
    assert read(".txt", text.encode(encoding)).text.endswith(text[-10:])


def test_a_saved_log_loses_its_colour_codes():
    assert read(".log", b"\x1b[31mERROR\x1b[0m disk full").text == "§1\nERROR disk full"


def test_cells_read_as_the_spreadsheet_shows_them_and_hidden_sheets_stay_hidden():
    book = Workbook()
    book.active.append(["Budget for 2027"])
    book.active.append([0.15, 1200.5, date(2027, 3, 1), "=A2*2", "a|b\nc"])
    book.active["A2"].number_format, book.active["B2"].number_format = "0%", "[$€-407]#,##0.00"
    book.create_sheet("Salaries").sheet_state = "hidden"
    book["Salaries"].append(["Ada", 90_000])
    book.save(saved := BytesIO())

    result = read(".xlsx", saved.getvalue())

    assert "sheet Sheet\nBudget for 2027\n| 15% | €1200.5 | 2027-03-01 | =A2*2 | a\\|b<br>c |" in result.text
    assert ("Ada" in result.text, result.left_out) == (False, "1 hidden sheet")


def test_each_passage_of_a_long_table_has_its_header_and_whole_rows():
    rows = "".join(f"Item {number},{number}\n" for number in range(300))

    *passages, _totals = Document("a.csv", read(".csv", f"Name,Cost\n{rows}".encode()).text).passages

    assert len(passages) > 5
    assert all(passage.split("\n")[1:3] == ["| Name | Cost |", "|---|---|"] for passage in passages)
    assert sum(passage.count("| Item ") for passage in passages) == 300


def test_passages_are_named_for_their_headings_but_not_for_a_comment_in_code():
    text = "# Plan\n## Costs\nLow.\n```\n# not a heading\n```\n## Risks\n  - Few."

    assert Document("a.md", read(".md", text.encode()).text).headings == ["§1 Costs", "§2 Risks"]


@given(st.lists(st.sampled_from(["word ", "End. ", "\n", "\n\n\n", "車" * 700, "\n# Head\n", "x" * 500])))
def test_passages_lose_no_word_and_stay_short(pieces):
    text = "".join(pieces)

    passages = list(passages_of([Part(text, has_headings=True)]))

    assert "".join("".join(each.text for each in passages).split()) == "".join(text.split())
    assert all(len(each.text) < 2700 for each in passages)
    assert len(Document("a", numbered(passages)).passages) == max(len(passages), 1)


def test_a_photo_is_turned_upright_and_loses_its_notes():
    (notes := Image.Exif()).update({0x0112: 6, 0x010E: "At home"})

    scaled = b64decode(read(".jpg", documents.picture((60, 40), "JPEG", exif=notes)).text)

    assert (Image.open(BytesIO(scaled)).size, b"At home" in scaled) == ((40, 60), False)


def archive(name, content):
    with zipfile.ZipFile(saved := BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr(name, content)
    return saved.getvalue()


def huge_picture():
    Image.new("1", (11_000, 11_000)).save(saved := BytesIO(), "PNG")
    return saved.getvalue()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b" \n", "it has no text"),
        (lambda: documents.pdf("Secret.", password="x"), "it needs a password"),
        (lambda: documents.pdf(*["a"] * 2001), "it has 2,001 pages, and the most is 2,000"),
        (lambda: archive("word/document.xml", b" " * 60_000_001), "it unpacks to more than 60 MB"),
        (lambda: archive("ppt/slide1.xml", b""), "I read PDF, Word"),
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(500), "old Office format"),
        (lambda: b"a " * 3_600_000, "more than 7,000,000 characters"),
        (huge_picture, "more than 110 million pixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(make, cause):
    with pytest.raises(Refusal, match=cause):
        read("", make())


def posted(name, content, size=0):
    async def fetch():
        return content

    return PostedFile(Attachment(name, size, fetch), ADA)


async def test_the_receipt_names_what_was_left_out_and_what_passed_a_limit(monkeypatch):
    monkeypatch.setattr("bot.documents.file_reader.MOST_FILES", 5)
    files = [
        posted("first.txt", b"Too early."),
        posted("mixed.pdf", documents.pdf("Words.", None)),
        posted("plan.docx", documents.word("Words.", with_picture=True)),
        posted("huge.txt", b"", size=20_000_001),
        posted("cut.docx", documents.word("Words.")[:-100]),
        posted("last.txt", b"One too many."),
    ]

    outcomes = await FileReader().read(files, ADA, held=[Document("old", "§1\nOld.")] * 48)

    assert receipt(ADA, outcomes, of_links=False)[0].text == (
        "Read mixed.pdf (2 pages, without 1 scanned page) and plan.docx (without 1 picture). "
        "Skipped first.txt: I read only the last 5 files. Skipped huge.txt: it is larger than 20 MB. "
        "Skipped cut.docx: it is damaged, or too complex for me to read. "
        "Skipped last.txt: a scene holds 50 documents and 7,000,000 characters at most."
    )


@pytest.mark.parametrize("form", ['0"%"', "0.0\\%"])
def test_a_literal_percent_sign_does_not_multiply(form):
    with xlsxwriter.Workbook(saved := BytesIO()) as book:
        book.add_worksheet().write(0, 0, 45, book.add_format({"num_format": form}))
    assert read(".xlsx", saved.getvalue()).text.endswith("\n45%")


def test_a_header_with_an_empty_corner_stays_a_header():
    assert "|  | Cost |" in read(".csv", b",Cost\nServers,4200\nDisks,300\n").text


def test_a_semicolon_csv_with_decimal_commas_and_no_header():
    assert "| 4200,50 |" in read(".csv", b"Servers;4200,50;310,25\nDisks;10,5;3,5\n").text


def test_formulas_that_were_saved_with_zeros_are_shown_as_formulas():
    assert "| 2 | =A1*2 |" in read(".xlsx", documents.workbook([["2", "=A1*2"]])).text


def test_a_merged_cell_shifts_no_other_and_a_power_stays_a_power():
    document = docx.Document(
        BytesIO(documents.word(table=[["Team", "Task", "Owner"], ["Ops", "Ship", "Bo"], ["", "Undo", ""]]))
    )
    document.tables[0].cell(1, 0).merge(document.tables[0].cell(2, 0))
    document.add_paragraph("Up to 10").add_run("5").font.superscript = True
    document.save(saved := BytesIO())

    text = read(".docx", saved.getvalue()).text

    assert text.endswith("| Ops | Ship | Bo |\n| Ops | Undo |  |\n\nUp to 10^5")


def test_a_pdfs_table_with_no_grid_keeps_its_empty_cells():
    text = read(".pdf", documents.pdf("We ship in May.", table=COSTS, rules="LINEBELOW")).text

    assert text.endswith(f"May.\n\n| Item | Q1 | Q2 |\n|---|---|---|\n{COSTS_AS_READ}\n\nAfter the table.")


def test_a_web_pages_table_needs_no_closing_tags():
    page = b"<table><tr><th>Tier<th>CPU<th>RAM<tr><td>Free<td><td>2</table>"

    assert read(".html", page).text.endswith("| Free |  | 2 |")


def test_a_word_files_header_and_its_comments_authors_are_read():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "DRAFT <not approved>"
    document.add_comment(document.add_paragraph("We ship in May.").runs, "Too soon.", author="Lena (Legal)")
    document.save(saved := BytesIO())

    text = read(".docx", saved.getvalue()).text

    assert "Page header: DRAFT <not approved>" in text
    assert "Comment by Lena (Legal)" in text


def test_a_long_tables_outline_has_its_counts_and_sums():
    rows = (f"T{n},{'open' if n % 4 else 'shut'},{9400 if n == 77 else n / 2},1.{n:03}" for n in range(1000))
    document = Document("t.csv", read(".csv", "\n".join(["id,state,refund,mass", *rows]).encode()).text)

    outline = overview([document], 5000).text

    assert "all 1,000 rows" in outline
    assert "state: open (750), shut (250)" in outline
    assert (
        "refund: sum 259111.5 over 1,000 rows; least 0.0; greatest 9400, in the row that begins T77"
        in outline
    )
    assert "- mass" not in outline


def test_an_outline_passes_over_what_every_page_begins_with():
    pages = [
        Part(f"Page {n} of 3\nAll about {what}.", f"p. {n}")
        for n, what in enumerate(["ants", "bees", "cows"], 1)
    ]

    assert Document("a.pdf", numbered(passages_of(pages))).headings[1] == "§2 p. 2: All about bees."


def test_a_column_is_summed_if_it_has_one_currency_however_few_its_values():
    rows = "".join(f"x{n},{'$¥'[n % 2]}{n},{n % 2 + 1},0.125\n" for n in range(120))

    totals = Document("t.csv", read(".csv", f"item,price,quantity,mass\n{rows}".encode()).text).remarks[0]

    assert re.findall(r"- (\w+): .*sum (\S+)", totals) == [("quantity", "180"), ("mass", "15.000")]
