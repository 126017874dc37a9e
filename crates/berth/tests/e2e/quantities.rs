//! Quantities, as the real API server reads them.

use berth_lab::random::Dice;
use berth_lab::{ControlPlane, Options, text};
use berth_model::Quantity;
use serde_json::json;

use crate::setting;
use crate::support::objects::object;

fn random_text(dice: &Dice) -> String {
    let digits = |most| (0..dice.number(0..=most)).map(|_| dice.number(0..=9).to_string()).collect::<String>();
    let fraction = if dice.chance(40) { format!(".{}", digits(12)) } else { String::new() };
    let usual = ["", "m", "u", "n", "k", "M", "G", "T", "Ki", "Mi", "Gi", "Ti", "e3", "E-4", "e+2", "P", "Pi"];
    let odd = ["K", "mi", "i", "GB", "e", "e1.5", " Mi", ".", "-", "x", "Mi ", "E", "Ei", "e0x1", "ki"];
    let suffix = if dice.chance(80) { dice.pick(&usual) } else { dice.pick(&odd) };
    format!("{}{}{fraction}{suffix}", dice.pick(&["", "", "", "+", "0", " ", "++"]), digits(5))
}

/// In thousandths, and without berth's parser. The server prints a number and a suffix.
fn value_of_stored(stored: &str) -> f64 {
    let (number, suffix) = stored.split_at(stored.find(|c: char| c.is_ascii_alphabetic()).unwrap_or(stored.len()));
    let rank =
        |letter: &str| i32::try_from("mXkMGTPE".to_lowercase().rfind(&letter.to_lowercase()).unwrap()).unwrap() - 1;
    let unit = match suffix {
        "" => 1.0,
        "m" => 1e-3,
        _ if suffix.ends_with('i') => 1024_f64.powi(rank(&suffix[..1])),
        _ if suffix.len() > 1 => 10_f64.powi(suffix[1..].parse().unwrap()),
        _ => 1000_f64.powi(rank(suffix)),
    };
    number.parse::<f64>().unwrap() * unit * 1000.0
}

#[test]
fn quantities_are_read_as_the_api_server_reads_them() {
    let plane = ControlPlane::start(&Options { api_server_only: true, ..Options::default() }).unwrap();
    let dice = Dice::new(setting("BERTH_E2E_SEED", 1));
    let (mut accepted, mut refused, mut differences) = (0, 0, Vec::new());
    for written in (0..1000 * setting("BERTH_E2E_SCALE", 1)).map(|_| random_text(&dice)) {
        let node = object("v1", "Node", "a", json!({"status": {"capacity": {"cpu": written}}}));
        let (status, answer) = plane.api.send("POST", "/api/v1/nodes?dryRun=All", &node).unwrap();
        let stored = (status < 300).then(|| text(&answer, "/status/capacity/cpu"));
        *if stored.is_some() { &mut accepted } else { &mut refused } += 1;
        let is_equal = match (written.parse::<Quantity>(), stored) {
            // berth stops at 2^63 whole units, and the scheduler overflows long before.
            (Ok(own), Some(stored)) if value_of_stored(stored) > 9e21 => own.value() > 9_000_000_000_000_000_000,
            (Ok(own), Some(stored)) if value_of_stored(stored) > 1e14 => stored.parse() == Ok(own),
            (Ok(own), Some(stored)) => own.milli().to_string() == format!("{:.0}", value_of_stored(stored)),
            (own, stored) => own.is_err() && stored.is_none(),
        };
        differences.extend(
            (!is_equal).then(|| format!("{written:?}: {:?}, but {stored:?}", written.parse::<Quantity>().ok())),
        );
    }
    println!("quantities: {accepted} accepted, {refused} refused");
    assert!(differences.is_empty() && accepted > refused && refused > 100, "{}", differences.join("\n"));
}
