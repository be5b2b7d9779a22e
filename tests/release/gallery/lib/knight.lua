-- The stand-in for a game's character in the aura's preview: a knight who rests, walks on, and turns.
local M = {}

local WIDTH, TOUR_RADIUS = 288, 36
local REST, WALK = 1.6, 0.8 -- seconds
local SWORDS = { "images/sword_right.png", "images/sword_left.png" }
local HAND = { n = 1, ne = 1, e = 1, se = 1, s = 1, sw = 2, w = 2, nw = 2 }
local TOUR = { "se", "s", "sw", "w", "nw", "n", "ne", "e" }
local LOOKS = { { "ice", "#3080ff" }, { "spark", "#ffb840" }, { "smoke", "#b070ff" }, { "plain", "#60ff90" } }

local function part(name, texture, layer, frame)
  return fx.emitter {
    name = name, space = "local", lifetime = math.huge, layer = layer,
    population = function(e) return e.params.stand_in and 1 or 0 end,
    texture = texture, size = WIDTH, filter = "nearest",
    update = function(p, dt, e)
      p.frame = frame[e.params.facing] - 1
      if not e.params.stand_in then p:kill() end
    end,
  }
end

-- `facings` is in the order of the sheet's columns.
function M.body(facings)
  local column = {}
  for i, facing in ipairs(facings) do column[facing] = i end
  return part("knight", { "images/knight.png", columns = #facings, rows = 1 }, 0, column)
end

M.sword = part("sword", SWORDS, function(e) return math.floor(e.params.weapon_layer) end, HAND)

function M.drive(host, t)
  if t == 0 then
    host:set("stand_in", true)
    host:set("weapon_count", 7)
    host:set("size", 44)
  end
  local leg = math.floor(t / (REST + WALK))
  local facing, look = TOUR[leg % #TOUR + 1], LOOKS[leg % #LOOKS + 1]
  host:set("facing", facing)
  host:set("kind", look[1])
  host:set("color", look[2])
  local turned_away = facing:sub(1, 1) == "n"
  host:set("weapon_layer", turned_away and -1 or 0)
  host:set("armour_count", turned_away and 9 or 80) -- from behind the knight, few get out to be seen
  host:set_mask("weapon", SWORDS[HAND[facing]])

  -- Each leg of the tour is one side of an octagon.
  local walked = math.max(t % (REST + WALK) - REST, 0) / WALK
  local from_x, from_y = fx.polar(TOUR_RADIUS, (leg - 1.5) * math.pi / 4)
  local to_x, to_y = fx.polar(TOUR_RADIUS, (leg - 0.5) * math.pi / 4)
  local b = host.bounds
  host:move_to(
    (b.left + b.right) / 2 + math.lerp(from_x, to_x, walked),
    (b.top + b.bottom) / 2 + math.lerp(from_y, to_y, walked)
  )
end

return M
