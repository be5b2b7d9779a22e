return fx.beam {
  from = { -200, 0 }, to = { 200, 0 },
  strands = 3, nodes = 8,
  draw = "ribbon", blend = "add", color = "#60a0ff", size = fx.curve(2, 10, 2),
  update = function(n, dt, e)
    n.y = 50 * fx.noise(n.u * 5, e.time * 6, n.strand * 10)
  end,
}
