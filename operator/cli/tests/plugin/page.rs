//! `report --html`, in Chromium.

use serde_json::{Value, json};

use crate::browser::Browser;
use crate::diagram::{played, sent};
use crate::findings::with_rows;
use crate::{MARKUP, MARKUP_SHOWN, SWEEP, marked_up, plugin};

const SHOWN: &str = "[...document.querySelectorAll('.scenario')]
    .filter(section => section.checkVisibility()).map(section => section.id)";

fn page(saved: &str, flags: &str) -> String {
    let ended = plugin(&format!("report -f - {flags} --html"), saved);
    assert_eq!(ended.code, 0, "{}", ended.err);
    ended.out
}

fn text_of(browser: &mut Browser, selector: &str) -> String {
    let text = browser.evaluate(&format!("document.querySelector('{selector}').textContent"));
    text.as_str().unwrap().trim().to_owned()
}

#[test]
fn the_page_explains_a_sweep() {
    let saved: Value = serde_json::from_str(SWEEP).unwrap();
    let status = &saved["run"]["status"];
    let mut browser = Browser::start("sweep");
    browser.open(&page(SWEEP, ""));

    let is_request = |event: &&Value| event["method"] == "Network.requestWillBeSent";
    assert_eq!(
        browser.events.iter().filter(is_request).count(),
        1,
        "it should fetch nothing"
    );
    let diagnosis = status["message"].as_str().unwrap().replace('`', "");
    assert_eq!(text_of(&mut browser, "#diagnosis"), diagnosis);
    assert!(text_of(&mut browser, "#logs").contains(status["logs"][0].as_str().unwrap()));
    assert!(text_of(&mut browser, "#runs").contains(saved["runs"][0]["name"].as_str().unwrap()));
    assert_eq!(
        browser.evaluate(SHOWN),
        json!(["scenario-overlap-after-select-payments"])
    );

    for scenario in status["scenarios"].as_array().unwrap() {
        let id = format!("scenario-{}", scenario["name"].as_str().unwrap());
        let found = browser.evaluate(&format!(
            "{{
                const link = document.querySelector('#grid a[href=\"#{id}\"]');
                link.click();
                const svg = document.querySelector(':target svg');
                const frame = svg.getBoundingClientRect();
                const outside = [...svg.querySelectorAll('text')].filter(text => {{
                    const box = text.getBoundingClientRect();
                    return text.textContent && (box.left < frame.left || box.right > frame.right);
                }});
                const column = link.closest('table').rows[0].cells[link.closest('td').cellIndex];
                [{SHOWN}, column.textContent, link.matches('.bad'), outside.length]
            }}"
        ));
        assert_eq!(
            found,
            json!([
                [id],
                scenario["fault"],
                scenario["verdict"] == "Violated",
                0
            ])
        );
    }

    browser.open(&page(SWEEP, "--scenario crash-after-ack"));
    assert_eq!(browser.evaluate(SHOWN), json!(["scenario-crash-after-ack"]));
}

#[test]
fn the_page_follows_the_readers_theme_and_screen() {
    let mut browser = Browser::start("theme");
    browser.open(&page(SWEEP, ""));
    for (scheme, is_light) in [("light", true), ("dark", false)] {
        let features = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        browser.call("Emulation.setEmulatedMedia", features);
        let lightness = browser.evaluate(
            "[['body', 'backgroundColor'], ['body', 'color'], ['.lane text', 'fill']]
                .map(([selector, name]) => getComputedStyle(document.querySelector(selector))[name])
                .map(colour => colour.match(/\\d+/g).every(channel => channel > 128))",
        );
        assert_eq!(
            lightness,
            json!([is_light, !is_light, !is_light]),
            "{scheme}"
        );
    }
    let phone = json!({"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": false});
    browser.call("Emulation.setDeviceMetricsOverride", phone);
    assert_eq!(
        browser.evaluate("document.documentElement.scrollWidth <= 390"),
        true
    );
}

#[test]
fn markup_and_escapes_stay_text() {
    let html = page(&marked_up(), "");
    assert!(!html.contains(['\x1b', '\u{9b}', '\u{202e}']));
    let mut browser = Browser::start("markup");
    browser.open(&html);
    assert_eq!(
        browser.evaluate("document.querySelectorAll('img, b, #injected').length"),
        0
    );
    for selector in [
        "#diagnosis",
        "#logs pre",
        "#warnings li",
        ".scenario h2 code",
        ".scenario p code",
        "svg .normal:has(.tip) ~ .normal title",
    ] {
        assert_eq!(text_of(&mut browser, selector), MARKUP_SHOWN, "{selector}");
    }

    browser.open(&page(&with_rows(MARKUP), ""));
    assert_eq!(
        text_of(&mut browser, ".changes td + td"),
        format!("note={MARKUP_SHOWN}, order_id=$(UUID)")
    );

    let call = json!({"Call": {"to": MARKUP, "method": MARKUP, "path": MARKUP}});
    let saved = played(2, &[], vec![vec![sent(call, None, MARKUP); 2]]);
    crate::report::report(&saved, "--scenario disconnect-before-ack");
    browser.open(&page(&saved, ""));
    assert_eq!(
        browser.evaluate("document.querySelectorAll('img, b, #injected').length"),
        0
    );
    let text = text_of(&mut browser, "svg .strong title");
    assert_eq!(text.matches(MARKUP_SHOWN).count(), 3);
}
