-- Brings a particle that leaves e.bounds, by more than a margin, in at the other side.
local function way_back(place, low, high)
  if high <= low or place >= low and place <= high then return 0 end
  return -(high - low) * math.floor((place - low) / (high - low))
end

return fx.behavior {
  name = "wrap",
  params = { margin = { default = 20, min = 0, max = 200 } },
  update = function(p, dt, e, b)
    local x, y, bounds, margin = p.x, p.y, e.bounds, b.margin
    if b.space == "local" then
      x, y = fx.rotate(x * e.facing * e.scale, y * e.scale, e.rotation)
      x, y = e.x + x, e.y + y
    end
    local dx = way_back(x, bounds.left - margin, bounds.right + margin)
    local dy = way_back(y, bounds.top - margin, bounds.bottom + margin)
    if (dx ~= 0 or dy ~= 0) and e.scale ~= 0 then
      if b.space == "local" then
        dx, dy = fx.rotate(dx / e.scale, dy / e.scale, -e.rotation)
        dx *= e.facing
      end
      p:teleport(p.x + dx, p.y + dy)
    end
  end,
}
