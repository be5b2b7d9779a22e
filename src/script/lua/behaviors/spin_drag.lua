-- Slows a particle's spin, as `drag` slows its motion.
return fx.behavior {
  name = "spin_drag",
  params = { drag = { default = 3, min = 0, max = 20 } },
  update = function(p, dt, e, b) p.spin *= math.exp(-b.drag * dt) end,
}
