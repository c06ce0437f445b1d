//! One agent step: run a command, bound its output, and answer a `read_spill` call.

use std::error::Error;
use std::process::{Command, Stdio};

use spill::{Call, Policy, Shape, Store};

fn main() -> Result<(), Box<dyn Error>> {
    let mut words = std::env::args().skip(1);
    let program = words.next().ok_or("usage: step PROGRAM [ARGUMENT…]")?;
    let policy = Policy::new().max_bytes(1024)?.shape(Shape::Auto);
    let session = Store::open("memory:")?.session_with("run-1", &policy)?;

    let mut child = Command::new(&program).args(words).stdout(Stdio::piped()).spawn()?;
    let mut writer = session.bound_writer(&Call::new(program));
    std::io::copy(&mut child.stdout.take().ok_or("no pipe")?, &mut writer)?;
    child.wait()?;
    let bounded = writer.finish();
    println!("{}", bounded.text);

    if let Some(locator) = bounded.locator {
        let arguments = format!(r#"{{"locator":"{locator}","start_line":-3}}"#);
        println!("\n{} {arguments}\n{}", session.tool().name, session.call_tool(&arguments).text);
    }
    Ok(())
}
