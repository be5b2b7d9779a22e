-- Points a sprite along its velocity, and lengthens it by the distance that it goes in some time.
return fx.behavior {
  name = "stretch",
  params = { time = { default = 0.04, min = 0, max = 0.5 } },
  -- What the sprite's scale_x was last lengthened by, and its height in the last step.
  attrs = { stretched = 0, last_z = 0 },
  spawn = function(p) p.last_z = p.z end,
  update = function(p, dt, e, b)
    local vx, vy = p.vx, p.vy - (p.z - p.last_z) / math.max(dt, 1e-6)
    local speed = fx.length(vx, vy)
    if speed > 0 then p.rotation = math.atan2(vy, vx) end
    -- With a curve for its size, a particle's own size is 1, and the sprite is stretched as if it were 8 pixels wide.
    local width = if p.size == 1 then 8 else math.max(p.size, 0.001)
    if b.space == "world" then width *= math.max(math.abs(e.scale), 0.001) end
    local stretched = speed * b.time / width
    p.scale_x += stretched - p.stretched
    p.stretched, p.last_z = stretched, p.z
  end,
}
