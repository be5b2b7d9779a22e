local rows = table.create(20, ("#. "):rep(10))
return fx.effect {
  fx.emitter { burst = 50, speed = 900, gravity = { 0, 900 }, collide = { bounce = 0.5, radius = 4 },
    update = function(p, dt, e) p.size = e:raycast(p.x, p.y, 100, 200) or e:nearest(p.x, p.y, 50) or 1 end,
    on_collide = function(p, hit) p:emit("main", 1) end },
  preview = { colliders = {
    { tiles = rows, cell = 16, at = { -100, 20 } }, { circle = { 0, 0, 9e3 } }, { rect = { 0, 0, 1e3, 5 }, group = "a" },
    { line = table.create(100, 7) }, { polygon = { 0, 0, 1e4, 10, 5, 2e3 }, tag = 2 },
  } },
}
