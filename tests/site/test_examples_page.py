from playwright.sync_api import expect


def test_examples_load_on_demand_and_filter(page):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto("examples/?submission=bm25-window")
    expect(page.locator(".lt-examples article")).to_have_count(20)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".lt-examples article")).to_have_count(40)
    assert sum("/answers/" in url for url in fetched) == 2
    page.get_by_label("Slice").select_option("delayed")
    expect(page.get_by_role("status")).to_have_text("32 of 72 questions match.")
    page.get_by_label("Answers").select_option("none")
    expect(page.locator(".lt-examples dt b", has_text="100")).to_have_count(0)
    page.get_by_label("Slice").select_option("in_window")
    expect(page.get_by_role("status")).to_have_text("0 of 72 questions match.")


def test_examples_explain_a_note_and_a_cut_and_show_no_score_under_0(crowded):
    crowded.goto("examples/?submission=odd")
    first, second = (crowded.locator(".lt-examples article").nth(n) for n in (0, 1))
    expect(first).to_contain_text("Noted “cut”")
    link = first.get_by_role("link", name="line 1 of its predictions")
    assert "word " * 400 in crowded.request.get(link.evaluate("link => link.href")).text()
    expect(second.locator("dt b")).to_have_text("0.0")
    crowded.goto("examples/?submission=kv-ivf&task=niah")
    expect(
        crowded.locator(".lt-examples article", has_text="References").first.locator("li")
    ).to_have_count(3)


def test_answers_are_counted_by_overlap_where_right_and_wrong_are_not_known(page):
    page.goto("../talks/examples/?submission=zep")
    counts = ["All (24)", "High overlap (18)", "Some overlap (0)", "Low overlap (6)"]
    expect(page.locator("select[name=score] option")).to_have_text(counts)


def test_an_unanswerable_question_is_right_unless_it_got_a_value(page):
    for name, outcome in (("fading", "right"), ("small", "wrong")):
        page.goto(f"../errands/examples/?submission={name}&slice=category_unknown")
        expect(page.locator(".lt-examples dt .lt-mark")).to_have_text([outcome] * 10)


def test_a_reply_that_is_all_reasoning_is_told_from_an_empty_one(page):
    page.goto("../talks/examples/?submission=floor")
    first, second = (page.locator(".lt-examples article").nth(n) for n in (0, 1))
    expect(first).to_contain_text("(only reasoning)")
    expect(second).to_contain_text("(empty)")


def test_the_graded_part_of_a_long_reply_is_shown_and_marked(page):
    page.goto("../talks/examples/?submission=floor")
    card = page.locator(".lt-examples article").nth(2)
    expect(card.locator("mark")).to_have_text("the harbour")
    expect(card).to_contain_text("Shortened here")
