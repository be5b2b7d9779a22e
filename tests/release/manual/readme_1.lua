return fx.emitter {
  rate = 300, lifetime = fx.range(1, 2),
  direction = -math.pi / 2, spread = 1, speed = fx.range(200, 500), gravity = { 0, 900 },
  color = fx.gradient("#ffffc0", "#ff6010", "#40000000"), blend = "add",

  -- Plain Lua, run on 16 particles at a time.
  update = function(p, dt, e)
    p.vx = p.vx + 600 * fx.noise(p.y / 80, e.time) * dt
    fx.bounce(p, e.bounds.left, e.bounds.top, e.bounds.right, e.bounds.bottom, 0.5)
  end,
}
