//! What Go and Node add. Each binding's own program does the same work as is done here.

use std::collections::HashMap;
use std::process::{Command, Stdio};

use spill::{Call, Options};

use crate::reading::time_page;
use crate::timing::{Samples, Target, in_turn, row, time};
use crate::{Bench, KIB, LARGE, SIZES, save};

/// Seconds, by the name of the work.
type Figures = HashMap<String, f64>;

pub fn both(bench: &Bench) {
    let text = bench.plain_file();
    let binding = |language: &str, round: usize| -> Figures {
        let folder = bench.path(&format!("{language}-{round}"));
        std::fs::create_dir(&folder).unwrap();
        let mut make = Command::new("make");
        make.args([
            "-s",
            "--no-print-directory",
            "-C",
            &format!("bindings/{language}"),
            "bench",
            "PROFILE=release",
        ]);
        let output = make.arg(format!("DIR={}", folder.display())).arg(format!("TEXT={}", text.display()));
        let output = output.stderr(Stdio::inherit()).output().unwrap();
        assert!(output.status.success(), "the {language} benchmark failed");
        let figure = |line: &str| {
            line.split_once(' ').and_then(|(name, ns)| Some((name.to_owned(), ns.parse::<f64>().ok()? / 1e9)))
        };
        String::from_utf8(output.stdout).unwrap().lines().filter_map(figure).collect()
    };
    let rounds: Vec<_> =
        (0..3).map(|round| [binding("go", round), binding("node", round), rust(bench, round)]).collect();
    let median =
        |who: usize, name: &str| rounds.iter().map(|round| round[who][name]).collect::<Samples>().median();
    for (who, language, most) in [(0, "Go", 1.3), (1, "Node", 2.0)] {
        for (name, work, target) in [
            ("inline", "a result under the cap", Target::None),
            ("save_64k", "a 64 KiB save", Target::AtMost(most)),
            ("page", "a page", Target::AtMost(most)),
        ] {
            row(&format!("{work} from {language}"), median(who, name), "from Rust", median(2, name), target);
        }
    }
    for ((_, size, _), key) in SIZES.into_iter().zip(["64k", "4m", "40m"]) {
        for (work, suffix) in [
            (&*format!("a relaxed save of {size} from Node"), ""),
            ("its longest event-loop stall", "_stall"),
        ] {
            let [ours, theirs] =
                ["relaxed", "dsh_local"].map(|who| median(1, &format!("{who}_{key}{suffix}")));
            row(work, ours, "`dsh-spill-local`", theirs, Target::None);
        }
    }
}

fn rust(bench: &Bench, round: usize) -> Figures {
    let (session, mut random) =
        (bench.session(&format!("rust-{round}.db"), &Options::new()), fastrand::Rng::with_seed(1));
    let [saves] =
        in_turn(200, |slice| [time(|| save(&session, &bench.text[slice * 64 * KIB..][..64 * KIB]))]);
    let (locator, call) = (save(&session, &bench.text), Call::new("bench"));
    let [pages] = in_turn(5000, |_| [time_page(&session, &locator, LARGE, &mut random)]);
    let [inline] = in_turn(5000, |_| [time(|| session.bound(&bench.text[..KIB], &call))]);
    [("save_64k", saves), ("page", pages), ("inline", inline)]
        .map(|(name, samples)| (name.to_owned(), samples.median()))
        .into()
}
