from playwright.sync_api import expect


def test_a_stranger_signs_in_and_reaches_the_page_that_they_asked_for(visit, cast):
    page = visit(None, "/accounts/2fa/")
    visit.check(page)
    page.get_by_label("Username").fill("operator")
    page.get_by_label("Password").fill(cast.operator.password)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Your account")).to_be_visible()


def test_the_question_mark_lists_the_keys(visit):
    page = visit("operator", "/accounts/2fa/", dark=True)
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Send the form")


def test_the_api_is_documented_with_no_outside_request(visit):
    page = visit("compliance", "/api/")
    expect(page.locator("#api-docs")).to_contain_text("/me/")
