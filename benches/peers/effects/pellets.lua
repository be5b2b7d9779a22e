-- 100,000 pellets that fall and bounce, all over the bounds.
local function pellets(name, collide)
  return fx.emitter {
    name = name, max_particles = 2e5, lifetime = fx.range(1, 3), speed = fx.range(50, 200), gravity = { 0, 200 }, size = 4,
    rate = function(e) return e.params.collides == (collide ~= nil) and 50000 or 0 end,
    spawn = function(p, e)
      p.x, p.y = fx.random(e.bounds.left, e.bounds.right), fx.random(e.bounds.top, e.bounds.bottom)
    end,
    collide = collide,
  }
end

return fx.effect {
  params = { collides = false },
  pellets("free"),
  pellets("colliding", { radius = 2, bounce = 0.5, friction = 0.1 }),
}
