"""Files as people bring them, written by libraries that the product doesn't read them with."""

from io import BytesIO
from random import Random

from PIL import Image

COSTS = [["Item", "Q1", "Q2"], ["Servers", "", "4200"], ["Café licences", "310", "95"]]
COSTS_AS_READ = "| Servers |  | 4200 |\n| Café licences | 310 | 95 |"


def pdf(*pages, table=None, password=None, rules="GRID"):
    """A page that is None is a scan."""
    from reportlab.lib.utils import ImageReader
    from reportlab.pdfgen.canvas import Canvas
    from reportlab.platypus import Table

    canvas = Canvas(saved := BytesIO(), encrypt=password)
    for page in pages:
        if page is None:
            canvas.drawImage(ImageReader(BytesIO(picture())), 50, 400, 300, 200)
        for number, line in enumerate((page or "").splitlines()):
            canvas.drawString(40, 800 - 15 * number, line)
        if table:
            drawn = Table(table, style=[(rules, (0, 0), (-1, -1), 0.5, "black")])
            drawn.wrapOn(canvas, 400, 200)
            drawn.drawOn(canvas, 40, 500)
            canvas.drawString(40, 450, "After the table.")
        canvas.showPage()
    canvas.save()
    return saved.getvalue()


def word(*paragraphs, table=COSTS, with_picture=False):
    from docx import Document

    document = Document()
    for text in paragraphs:
        document.add_heading(text[2:]) if text.startswith("# ") else document.add_paragraph(text)
    grid = document.add_table(len(table), len(table[0]), "Table Grid")
    for row, values in zip(grid.rows, table, strict=True):
        for cell, value in zip(row.cells, values, strict=True):
            cell.text = value
    if with_picture:
        document.add_picture(BytesIO(picture()))
    document.save(saved := BytesIO())
    return saved.getvalue()


def workbook(rows=COSTS):
    from xlsxwriter import Workbook

    with Workbook(saved := BytesIO(), {"strings_to_numbers": True}) as book:
        sheet = book.add_worksheet("Costs")
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return saved.getvalue()


def picture(size=(60, 40), form="PNG", colour="red", **options):
    Image.new("RGBA" if form == "PNG" else "RGB", size, colour).save(saved := BytesIO(), form, **options)
    return saved.getvalue()


SUBJECTS = """pump valve turbine ledger audit permit contract vendor warehouse tariff sensor cable pipeline invoice
reactor archive harbour depot canteen laboratory""".split()  # noqa: SIM905
DETAILS = """northern southern eastern western auxiliary primary backup seasonal overnight coastal inland municipal
regional temporary legacy""".split()  # noqa: SIM905
MEASURES = "budget deadline capacity headcount temperature deposit warranty pressure".split()  # noqa: SIM905
FILLER = """review process team report schedule committee standard quarter service agreed noted should requires
follows remains expects during before between under according further general annual the of and to in is for""".split()  # noqa: SIM905


def report_with_facts(pages, seed=0):
    """The pages' texts, and for each page its fact and a question on it. All of a fact's words occur elsewhere too."""
    random, texts, facts = Random(seed), [], []
    topics = random.sample([(d, s, m) for d in DETAILS for s in SUBJECTS for m in MEASURES], pages)
    words = [*FILLER * 12, *SUBJECTS, *DETAILS, *MEASURES]
    for detail, subject, measure in topics:
        lines = [" ".join(random.choices(words, k=11)).capitalize() + "." for _ in range(36)]
        fact = f"The {measure} of the {detail} {subject} is {random.randrange(10_000, 99_999)}."
        lines.insert(random.randrange(len(lines)), fact)
        texts.append("\n".join(lines))
        facts.append((fact, f"What is the {measure} for the {detail} {subject}?"))
    return texts, facts
