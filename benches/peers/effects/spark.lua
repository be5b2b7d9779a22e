-- Sparks that fade, stretch, turn, bounce and slow down. luajit.lua, fused.rs and sparks.wgsl do the same by hand.
local function inward(velocity, at, low, high)
  if at < low then return math.abs(velocity) end
  if at > high then return -math.abs(velocity) end
  return velocity
end

return fx.effect {
  params = { rate = 50000 },
  fx.emitter {
    max_particles = 1e8,
    rate = function(e) return e.params.rate end,
    lifetime = fx.range(1, 3), speed = fx.range(60, 1000), shape = fx.box(1280, 720),
    texture = "line", blend = "add",
    update = function(p, dt, e)
      local speed = fx.length(p.vx, p.vy) / 60
      p.alpha = math.min(1, 2 * (1 - p.t), speed) ^ 2
      p.scale_x = math.min(1, 0.1 * speed + 0.1, p.alpha)
      p.rotation = math.atan2(p.vy, p.vx)
      p.vx = inward(p.vx, p.x, e.bounds.left, e.bounds.right) * 0.96
      p.vy = inward(p.vy, p.y, e.bounds.top, e.bounds.bottom) * 0.96
    end,
  },
}
