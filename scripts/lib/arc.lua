-- An electric arc: strands of flickering dots along a curve through restless nodes.
local fit = require "./fit"
local M = {}

local NODES, IMAGES = 5, 3
local DIMMEST = 0.35

-- Adds the params that an arc reads, where `params` doesn't have its own.
function M.params(params)
  local shared = {
    spline = { default = "catmull_rom", choices = { "line", "bezier", "catmull_rom" } },
    density = { default = 106, min = 1, max = 128 },
    node_radius = { default = 96, min = 1, max = 150 },
    node_speed = { default = 576, min = 10, max = 1500 },
    dot_size = { default = 20, min = 2, max = 48 },
    swap_interval = { default = 0.05, min = 0.01, max = 1 },
    fit = true,
  }
  for name, param in pairs(shared) do params[name] = params[name] or param end
  return params
end

local function set_off(n, e)
  n.vx, n.vy = fx.polar(e.params.node_speed * fit(e) * fx.random(0.25, 1), fx.random(0, 2 * math.pi))
end

-- `keys` gives `strands`, `from` and `to`, and any more of a beam's keys.
function M.beam(keys)
  keys.name, keys.nodes, keys.blend = "arc", NODES, "add"
  keys.texture = { "images/arc_dots.png", columns = IMAGES, rows = 1 }
  keys.spline = function(e) return e.params.spline end
  keys.density = function(e) return math.max(math.floor(e.params.density * fit(e)), 1) end
  keys.size = function(e) return e.params.dot_size * math.sqrt(fit(e)) end
  keys.spawn = set_off

  keys.update = function(n, dt, e)
    if fx.length(n.x, n.y) >= e.params.node_radius * fit(e) then
      n:teleport(0, 0)
      set_off(n, e)
    end
  end

  keys.point = function(p, e)
    -- A hash of the dot and the turn holds each image until that strand's next swap.
    local turn = math.floor(e.time / (e.params.swap_interval * (1 + p.strand / 2)))
    p.frame = math.floor(fx.hash(p.id, turn, e.seed) * IMAGES)
    p.alpha = fx.random(DIMMEST, 1)
  end

  return fx.beam(keys)
end

return M
