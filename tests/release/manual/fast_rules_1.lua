local palette = { "#ff5060", "#ffd040", "#40d0ff" }
local wells = { { x = -150, y = 0 }, { x = 150, y = 0 } }

local function pull(p, well, strength)
  local x, y = fx.normalize(well.x - p.x, well.y - p.y)
  p.vx, p.vy = p.vx + x * strength, p.vy + y * strength
end

return fx.emitter {
  rate = 500, lifetime = 4, speed = 150, space = "local",
  spawn = function(p) p.r, p.g, p.b = fx.rgb(fx.pick(palette)) end,
  update = function(p, dt)
    for _, well in ipairs(wells) do pull(p, well, 300 * dt) end
  end,
}
