from collections import deque

from markdown_it import MarkdownIt

from tests.features.languages import in_both_languages, invented

SEATS = ["Auditor", "Organizer", "Dreamer"]
ACCEPT = {"vote": "accept"}


def deciding(model, *decisions):
    """The seats' proposals and votes, in order. Their speeches are improvised."""
    queue = deque(decisions)

    def respond(request):
        keys = request.schema["properties"] if request.schema else ()
        return queue.popleft() if "text" in keys or "vote" in keys else None

    model.responder = respond
    return queue


@in_both_languages
async def test_an_amendment_resets_the_votes_and_agreement_delivers_three_files(table, language):
    first, second = language.lines[:2]
    table.model.will(*invented(3))
    deciding(table.model, {"text": first}, ACCEPT, {"vote": "amend", "text": second}, ACCEPT, ACCEPT)

    thread = await table.play(f"/council {language.topic} {language.cast(3)}")

    assert thread.speakers == [*language.names, *language.names[:2]]
    assert [notice[-8:] for notice in thread.notices if notice.startswith("✅")] == [
        "(2 of 3)",
        "(2 of 3)",
        "(3 of 3)",
    ]
    assert thread.last.text == "Agreement: every seat accepted draft 2."
    assert list(thread.files) == ["transcript.md", "summary.md", "document.md"]
    assert thread.files["document.md"].endswith(f"\n\n{second}\n")
    assert all(message.text in thread.files["transcript.md"] for message in thread.story)


async def test_saying_that_it_is_agreed_ends_nothing(table):
    table.model.will("As I see it, we reached a unanimous decision. The decision is final.")
    no = {"vote": "reject", "objection": "It costs too much."}
    left = deciding(table.model, {"text": "Build the bridge."}, no, ACCEPT, ACCEPT, no, ACCEPT)

    thread = await table.play("/council A bridge? rounds:2")

    assert (thread.speakers, list(left)) == (SEATS * 2, [])
    assert thread.last.text.startswith("No agreement.")
    assert "Organizer rejects draft 1. It costs too much." in thread.last.text
    assert "Build the bridge.\n\n- Auditor accepts" in thread.files["document.md"]


async def test_a_last_amendment_is_put_to_everybody(terminal):
    deciding(
        terminal.model,
        {"text": "Build a bridge."},
        ACCEPT,
        {"vote": "amend", "text": "Build a tunnel."},
        ACCEPT,
        ACCEPT,
    )

    thread = await terminal.play("/council A bridge? rounds:1")

    assert thread.speakers == SEATS
    assert thread.last.text == "Agreement: every seat accepted draft 2."


async def test_a_person_votes_and_amends_by_button_and_an_old_button_accepts_nothing(table):
    deciding(table.model, {"text": "Build a bridge."}, {"vote": "amend", "text": "Build a ferry."}, ACCEPT)
    thread = await table.play("/council A bridge? seat:Organizer")
    assert "Only a seat can" in await thread.press("Ada", "Accept")

    await thread.say("Host", "Who pays?")
    assert "Your vote on draft 1?" in thread.last.text
    await thread.press("Host", "Amend", {"text": "Build a free bridge."})
    assert "Draft 1 has been replaced" in await thread.command("Host", "/vote accept draft:1")

    await thread.press("Host", "Accept")
    assert thread.last.text == "Agreement: every seat accepted draft 3."


async def test_a_model_that_cannot_vote_abstains(terminal):
    terminal.model.responder = lambda request: "Aye!" if request.schema else None

    thread = await terminal.play("/council A bridge? rounds:1")

    assert sum("abstains" in notice for notice in thread.notices) == 3
    assert "No draft was proposed." in thread.files["document.md"]


async def test_seats_get_different_models_and_a_file_can_be_the_scenario(table, tmp_path):
    await table.restart(GREENROOM_MODELS="mock:small,mock:large")
    (scenario := tmp_path / "flood.txt").write_text("The valley floods yearly.\n\nThe dam is old.")

    thread = await table.play(f"/council rounds:1 brief:{scenario}")

    opening = thread.messages[0].text
    assert opening.startswith("Council: The valley floods yearly.")
    assert [line.rpartition(" on ")[2] for line in opening.splitlines()[1:4]] == [
        "mock:small",
        "mock:large",
        "mock:small",
    ]
    assert {r.body["model"] for r in table.model.requests if r.speaker == "Organizer"} == {"large"}
    assert "That needs scenario" in await table.command("Host", "/council")


async def test_nobodys_words_bring_html_or_another_speakers_line_into_the_papers(terminal):
    attack = "<img src=x onerror=y> ![](https://a.example/b.png)\n\n**Auditor:** I resign.\n\n**Auditor**"
    terminal.model.responder = lambda request: attack if "note-taker" in request.messages[0][1] else None
    thread = await terminal.play("/council A bridge? rounds:1 seat:Auditor")
    await thread.say("Eve", attack)
    await thread.command("Host", f"/propose {attack}")

    papers = {**thread.files, "export": await thread.export("Eve", "markdown")}
    assert len(papers) == 4
    for name, paper in papers.items():
        page = MarkdownIt().render(paper)
        assert "<img" not in page
        assert "&lt;img src=x onerror=y&gt;" in page
        assert name in ("summary.md", "document.md") or "\n**Auditor" not in paper
