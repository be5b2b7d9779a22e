//! The plugin's tests. Each runs a whole app with no window, and reads back its camera's picture.

mod assets;
mod components;
mod gallery;
mod game;
mod gpu;
mod masks;
mod scene;
mod sharing;
mod sorting;
