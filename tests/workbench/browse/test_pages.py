from playwright.sync_api import expect


def test_a_figure_on_today_leads_to_its_rows_and_on_to_the_original(visit, day):
    page = visit("compliance")
    expect(page.get_by_role("img", name="Fills in each hour").locator("canvas")).to_be_visible()
    visit.check(page)
    page.get_by_role("link", name="5 of 8 fills").click()
    expect(page.locator("[data-row]")).to_have_count(5)
    visit.check(page)
    page.get_by_role("link", name="leg-2").click()
    expect(page.get_by_text("It ties out with the other side, one to many.")).to_be_visible()
    page.wait_for_load_state()
    page.keyboard.press("v")
    expect(page.locator("pre")).to_contain_text("leg-2")
    visit.check(page)
    page.keyboard.press("o")
    expect(page.get_by_role("heading", name="A-1")).to_be_visible()


def test_any_id_is_found_from_the_keyboard_and_a_venues_text_stays_text(visit, day):
    page = visit("operator", dark=True)
    visit.check(page)
    page.keyboard.press("/")
    page.keyboard.type("<i>stray</i>\n")
    expect(page.get_by_role("heading", level=1)).to_have_text("<i>stray</i>")
    expect(page).to_have_title("<i>stray</i> · Tieout")
    page.wait_for_load_state()
    page.keyboard.type("go")
    expect(page.get_by_role("heading", level=1)).to_have_text("Orders")


def test_a_narrow_screen_never_scrolls_sideways_and_still_has_the_menu(visit, day):
    page = visit("operator", width=390)
    for path in ("/risk/", "/orders/key/one/", "/clock/?venue=XNYS", "/settings/", "/"):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") == 390, path
    page.get_by_role("button", name="Menu").click()
    page.get_by_role("link", name="Fills", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Fills")


def test_empty_books_say_how_to_begin(visit):
    expect(visit("operator").get_by_text("Nothing has been loaded yet")).to_be_visible()
