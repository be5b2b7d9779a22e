//! `moonspark pack`.

use anyhow::{Context, Result, bail};
use moonspark::catalog::{Catalog, Usage, is_pack};

use crate::{args::Pack, logger, replace::replace_file};

pub fn run(args: &Pack) -> Result<()> {
    if !is_pack(&args.output) {
        bail!(Usage(format!("{} must end in .zip", args.output.display())));
    }
    let (catalog, name) = Catalog::single(&args.script, args.shared.root.as_deref())?;
    let pack = catalog.pack(&name, &args.shared.options(), 0.0)?;
    replace_file(&args.output, &pack).with_context(|| format!("can't write {}", args.output.display()))?;
    logger::say(format_args!("wrote {}", args.output.display()));
    Ok(())
}
