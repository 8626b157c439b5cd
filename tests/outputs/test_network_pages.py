"""The map, and the JSON in VOSviewer's own viewer, in Chromium."""

import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

import pytest

from crossduck.outputs.network.exchange import write_vosviewer
from crossduck.outputs.network.page import write_page
from tests.support.analytics import warehouse_of
from tests.support.networks import ODD_DOI, network_of, two_schools

pytestmark = [pytest.mark.browser, pytest.mark.slow]
MARKUP = "</script><img src=x onerror=alert(1)> & co"
VIEWER = """
import { createElement } from "react";
import { createRoot } from "react-dom/client";
import { VOSviewerOnline } from "vosviewer-online";
window.show = (data) => createRoot(root).render(createElement(VOSviewerOnline, { data }));
"""


@pytest.fixture(scope="module")
def network():
    found = network_of(warehouse_of(*two_schools()), "co-citation")
    *others, odd = found.nodes
    assert odd.id == ODD_DOI
    return replace(found, title=MARKUP, nodes=[*others, replace(odd, label=MARKUP, title=MARKUP)])


@pytest.fixture
def page(network, visit, tmp_path):
    write_page(network, tmp_path / "map.html")
    return visit(tmp_path / "map.html")


def circle(page, label):
    return page.get_by_role("link", name=label, exact=True).locator("circle")


def test_hover_shows_the_title_and_a_click_leads_to_the_doi(page):
    assert page.locator("#nodes circle").count() == 17
    circle(page, "Tidesb (1990a)").hover()
    assert page.locator("#card div").all_inner_texts() == [
        *("Tidesb (1990a)", "On tides, part 0"),
        *("Citations from these works: 3", "10.5555/tides0"),
    ]
    assert page.locator("#own-links path").count() == 8
    circle(page, MARKUP).hover()
    assert page.locator("#card div").all_inner_texts()[:2] == [MARKUP, MARKUP]
    assert (page.title(), page.locator("img").count()) == (MARKUP, 0)
    # Last in line, to see where the click would lead and stop it there.
    page.evaluate("""addEventListener("click", (event) => {
        if (!event.defaultPrevented) window.followed = event.target.closest("a").href.baseVal;
        event.preventDefault();
    })""")
    circle(page, MARKUP).click()
    address = urlsplit(page.evaluate("followed"))
    assert (address.netloc, unquote(address.path)) == ("doi.org", f"/{ODD_DOI}")


def test_zoom_drag_and_fit(page):
    def centres():
        found = (circle(page, label) for label in ("Tidesc (1990)", "Soilsc (1990)"))
        return [float(each.get_attribute("cx")) for each in found]

    one, other = fitted = centres()
    page.mouse.move(20, 200)
    page.mouse.wheel(0, -120)
    page.wait_for_function("(x) => !document.querySelector(`[cx='${x.toFixed(1)}']`)", arg=one)
    zoomed = centres()
    assert abs(zoomed[0] - zoomed[1]) > 1.2 * abs(one - other)
    page.mouse.down()
    page.mouse.move(70, 200)
    page.mouse.up()
    assert centres() == pytest.approx([x + 50 for x in zoomed], abs=0.2)
    page.get_by_role("button", name="Fit").click()
    assert centres() == fitted


def test_clusters_search_and_the_saved_figure(page):
    assert page.locator("#legend button").all_inner_texts() == [
        "soils, part (8)",
        "tides, part (8)",
    ]
    page.get_by_role("button", name="tides").click()
    assert page.locator("#nodes circle:not(.faded)").count() == 8
    page.get_by_role("searchbox").fill("PART 3")
    assert page.locator("#labels text:visible").all_text_contents() == ["Tidesd (1990)"]
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as SVG").click()
    figure = ElementTree.parse(download.value.path())
    assert len(figure.findall(".//{*}a/{*}circle")) == 17
    assert "tides, part (8)" in [text.text for text in figure.findall("{*}text")]


def test_the_map_fits_a_phone(network, visit, tmp_path):
    write_page(network, tmp_path / "map.html")
    page = visit(tmp_path / "map.html", 360)
    boxes = [each.bounding_box() for each in page.locator("#nodes circle").all()]
    assert all(0 <= box["x"] <= 360 - box["width"] for box in boxes)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_vosviewer_opens_the_json(network, browser, tmp_path):
    if not (folder := os.environ.get("CROSSDUCK_TEST_VOSVIEWER")):
        pytest.skip("CROSSDUCK_TEST_VOSVIEWER names no folder with vosviewer-online")
    bundle = [Path(folder, "node_modules/.bin/esbuild"), "--bundle", "--minify"]
    script = subprocess.run(
        bundle, input=VIEWER.encode(), cwd=folder, capture_output=True, check=True
    )
    (tmp_path / "viewer.js").write_bytes(script.stdout)
    (tmp_path / "viewer.html").write_text(
        '<meta charset="utf-8"><div id="root" style="height: 95vh"></div>'
        '<script src="viewer.js"></script>'
    )
    write_vosviewer(network, tmp_path / "map.json")
    data = json.loads((tmp_path / "map.json").read_text(encoding="utf-8"))
    with browser.new_context(offline=True) as context:
        context.route(lambda url: url.startswith("http"), lambda route: route.abort())
        page = context.new_page()
        page.goto((tmp_path / "viewer.html").as_uri())
        page.evaluate("(data) => show(data)", data)
        page.get_by_text("Items: 17").wait_for(timeout=60_000)
        shown = " ".join(page.locator("body").inner_text().split())
        assert "Links: 57" in shown and "Total link strength: 113" in shown
        assert "Clusters: 3" in shown
        assert page.get_by_role("dialog").count() == 0
