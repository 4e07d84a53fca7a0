from playwright.sync_api import expect


def test_a_supervisor_adds_a_user_who_can_then_sign_in(visit):
    page = visit("supervisor", "/settings/users/")
    page.keyboard.press("n")
    page.keyboard.type("supervisor\n")
    expect(page.get_by_role("dialog")).to_contain_text("already an account")
    visit.check(page)
    page.get_by_label("Username").fill("night-desk")
    page.keyboard.press("Enter")
    link, password = page.locator(".secret").inner_text(), "a phrase of my own"

    newcomer = visit(None, link)
    visit.check(newcomer)
    for field in newcomer.get_by_label("New password").all():
        field.fill(password)
    newcomer.keyboard.press("Enter")
    expect(newcomer.get_by_text("Your password is set")).to_be_visible()
    newcomer.goto(link)
    expect(newcomer.get_by_text("This link no longer works")).to_be_visible()
    newcomer.goto("/settings/tokens/")
    newcomer.get_by_label("Username").fill("night-desk")
    newcomer.get_by_label("Password").fill(password)
    newcomer.keyboard.press("Enter")
    expect(newcomer.get_by_text("No tokens")).to_be_visible()
    expect(newcomer.get_by_role("link", name="Users")).to_have_count(0)


def test_a_secret_is_shown_once_and_stops_working_when_it_is_revoked(visit, client):
    page = visit("operator", "/settings/tokens/", dark=True)
    page.keyboard.press("n")
    page.keyboard.type("script\n")
    secret = page.locator(".secret").inner_text()
    headers = {"Authorization": f"Bearer {secret}"}
    assert client.get("/api/v1/me/", headers=headers).json()["name"] == "operator"
    page.reload()
    assert secret not in page.content()
    expect(page.get_by_role("button", name="Revoke")).to_have_count(1)

    page.get_by_role("button", name="Change").click()
    page.get_by_label("script expires in").fill("7")
    page.keyboard.press("Enter")
    expect(page.get_by_text("script now expires on")).to_be_visible()

    page.on("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("Revoked script.")).to_be_visible()
    assert secret not in page.content()
    assert client.get("/api/v1/me/", headers=headers).status_code == 401
