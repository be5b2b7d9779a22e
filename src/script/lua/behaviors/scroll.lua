-- Slides the picture along, and repeats it.
return fx.behavior {
  name = "scroll",
  params = {
    speed = { default = { 1, 0 }, kind = "pair" },
    tiles = { default = { 1, 1 }, kind = "pair" },
  },
  pixel = function(s, p, e, b)
    return s:below((s.u * b.tiles[1] - e.time * b.speed[1] % 1) % 1, (s.v * b.tiles[2] - e.time * b.speed[2] % 1) % 1)
  end,
}
