//! Plays an effect as the shared flags describe.

use anyhow::Result;
use moonspark::{
    Tier,
    catalog::{Catalog, Session},
};

use crate::{args::CommonArgs, gpu::Gpu};

pub fn start(catalog: &Catalog, name: &str, shared: &CommonArgs) -> Result<Session> {
    let options = shared.options();
    let mut session = Session::start(catalog, name, &options)?;
    if options.tier == Some(Tier::Gpu) {
        session.runtime.set_simulator(Some(Gpu::windowless()?.simulator()));
    }
    Ok(session)
}
