//! A comet that circles a pillar, passing in front of it and behind it. Space makes it flare. Edit `assets/comet.lua`
//! while it plays.

use bevy::prelude::*;
use bevy_moonspark::{EffectSignal, MoonsparkPlugin, ParticleEffect};

const NIGHT: Color = Color::srgb(0.04, 0.05, 0.1);

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, MoonsparkPlugin::default()))
        .insert_resource(ClearColor(NIGHT))
        .add_systems(Startup, start)
        .add_systems(Update, (orbit, flare, flash))
        .run();
}

fn start(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn(Camera2d);
    commands.spawn(Sprite::from_color(Color::srgb(0.25, 0.27, 0.36), Vec2::new(140.0, 520.0)));
    commands.spawn(ParticleEffect::new(assets.load("comet.lua")).with("tint", "#70c0ff"));
}

fn orbit(time: Res<Time>, mut comet: Single<&mut Transform, With<ParticleEffect>>) {
    let around = Vec2::from_angle(1.2 * time.elapsed_secs());
    comet.translation = Vec3::new(420.0 * around.x, 130.0 * around.y, -around.y);
}

fn flare(keys: Res<ButtonInput<KeyCode>>, mut comet: Single<&mut ParticleEffect>) {
    if keys.just_pressed(KeyCode::Space) {
        comet.send("flare", bevy_moonspark::moonspark::Value::Nil);
    }
}

fn flash(mut signals: MessageReader<EffectSignal>, time: Res<Time>, mut sky: ResMut<ClearColor>) {
    sky.0 = sky.0.mix(&NIGHT, (6.0 * time.delta_secs()).min(1.0));
    if signals.read().any(|signal| signal.name == "flash") {
        sky.0 = Color::srgb(0.3, 0.4, 0.6);
    }
}
