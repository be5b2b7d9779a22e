return fx.emitter {
  rate = 10, speed = 60,
  texture = { "images/flame.png", columns = 4, rows = 2 },
  frame = fx.curve(0, 8), -- all eight frames, once in a life
  filter = "nearest",
}
