-- Throws a particle up in z. It falls, bounces on the ground and comes to rest.
return fx.behavior {
  name = "toss",
  params = {
    speed = fx.range(150, 350),
    gravity = { default = 900, min = 0, max = 4000 },
    bounce = { default = 0.4, min = 0, max = 1 },
    friction = { default = 0.4, min = 0, max = 1 },
    emit = { kind = "string" },
    count = { default = 1, min = 0, max = 50 },
  },
  attrs = { vz = 0 },
  spawn = function(p, e, b)
    p.vz += b.speed * (if b.space == "world" then e.scale else 1)
  end,
  update = function(p, dt, e, b)
    local gravity, keep = b.gravity * (if b.space == "world" then e.scale else 1), 1
    if p.z > 0 or p.vz > 0 then
      p.z += (p.vz - gravity * dt / 2) * dt
      p.vz -= gravity * dt
      -- Round numbers put a landing at the very end of a step, where rounding would otherwise decide the step.
      if p.z < 0.01 and p.vz < 0 then
        -- Its speed on the ground follows from its energy, so a bounce gains no height.
        local rebound = b.bounce * math.sqrt(math.max(p.vz * p.vz + 2 * gravity * p.z, 0))
        p.z, p.vz, keep = 0, if rebound > gravity / 30 then rebound else 0, 1 - b.friction
        if b.emit then p:emit(b.emit, b.count) end
      end
    else
      -- On the ground it slides to a stop.
      keep = math.max(1 - b.friction * gravity * dt / math.max(fx.length(p.vx, p.vy), 1e-6), 0)
      p.z, p.vz = 0, 0
    end
    p.vx, p.vy, p.spin = p.vx * keep, p.vy * keep, p.spin * keep
  end,
}
