from textual.widgets import Button, Input, Static

from bot.platforms.terminal.screen import TableScreen
from bot.platforms.terminal.table import Table
from tests.support.standins.serving import eventually


def on_screen(screen):
    return "\n".join(str(widget.content) for widget in screen.query(Static) if widget.display)


async def test_a_debate_is_played_watched_and_steered_on_screen(terminal):
    terminal.model.will("[bold red]Ban[/] them all.")
    draft = terminal.model.hold()
    screen = TableScreen(Table(terminal.core, terminal.platform), "/debate Cars? rounds:1", [])

    async with screen.run_test(size=(110, 40)) as pilot:
        await eventually(lambda: "Peacemaker is writing" in on_screen(screen) and "Ban" in on_screen(screen))
        assert "[bold red]Ban[/] them all." in on_screen(screen)
        await eventually(lambda: "Round 1 of 1 · playing" in on_screen(screen))

        await draft.reached()
        await pilot.press(*"Why?", "enter")
        await eventually(lambda: "1 round played · resting" in on_screen(screen))
        assert "Host\nWhy?" in on_screen(screen)

        await pilot.pause()
        await pilot.click([button for button in screen.query(Button) if button.name == "scene stop"][-1])
        await eventually(lambda: "Host ended the scene." in on_screen(screen))


async def test_tab_completes_commands_options_and_personas(terminal):
    screen = TableScreen(Table(terminal.core, terminal.platform), "", [])

    async with screen.run_test() as pilot:
        for keys in ("/deb", "X cas", "pea"):
            await pilot.press(*keys)
            await screen.workers.wait_for_complete()
            await pilot.pause()
            await pilot.press("tab")

        assert screen.query_one(Input).value == "/debate X cast:peacemaker"
        assert "/debate TOPIC format: cast: rounds:" in on_screen(screen)
