-- Enchanted equipment, on a knight. For your own character, turn `stand_in` off, give the emitters "armour" and "weapon"
-- the masks of the frame that is showing, and draw the character between layers -1 and 0. For a whole-body aura, give
-- "armour" the whole sprite. Either set `facing` and `weapon_layer`, or send both in a `turn` event.
local every = require "lib.every"
local knight = require "lib.knight"

local FACINGS = { "n", "ne", "e", "se", "s", "sw", "w", "nw" }
local AHEAD = {
  n = { 0, -1 }, ne = { 1, -1 }, e = { 1, 0 }, se = { 1, 1 },
  s = { 0, 1 }, sw = { -1, 1 }, w = { -1, 0 }, nw = { -1, -1 },
}
local ROW = { plain = 0, smoke = 1, ice = 2, spark = 3 } -- of the sheet
local IMAGES_PER_KIND = 3
local IN_FRONT, BEHIND = 0, -1
local SWAY, SWAY_RATE = 4, 12

local pose = knight.pose

local function is_turned_away(e) return AHEAD[pose(e).facing][2] < 0 end

-- The whole batch drifts the same way for the same time.
local function batch(e, emitter, count)
  local x, y = unpack(AHEAD[pose(e).facing])
  local furthest = (x ~= 0 and y ~= 0) and 26 or 40
  local dx, dy = -x * fx.random(20, furthest), -y * fx.random(20, furthest)
  local units = (e.vx ~= 0 or e.vy ~= 0) and fx.random(10, 15) or fx.random(20, 30)
  local lifetime = units * e.params.time_unit
  e:emit(emitter, count, { direction = math.atan2(dy, dx), speed = fx.length(dx, dy) / lifetime, lifetime = lifetime })
end

local function shimmer(name, shape, layer, glow)
  return fx.emitter {
    name = name, shape = shape, layer = layer, spread = 0,
    texture = { "images/aura.png", columns = IMAGES_PER_KIND, rows = 4 }, monochrome = true,
    size = function(e) return e.params.size end,
    color = function(e) return fx.rgb(e.params.color) end,
    alpha = fx.curve(1, 0), intensity = 1.3, glow = glow, blend = "add",

    spawn = function(p, e) p.frame = ROW[e.params.kind] * IMAGES_PER_KIND + math.random(0, IMAGES_PER_KIND - 1) end,

    update = function(p, dt, e)
      if not e.params.riding then return end
      local across_x, across_y = fx.normalize(-p.vy, p.vx)
      local shift = SWAY * (math.sin(SWAY_RATE * p.age) - math.sin(SWAY_RATE * (p.age - dt)))
      p.x, p.y = p.x + across_x * shift, p.y + across_y * shift
    end,
  }
end

return fx.effect {
  params = {
    facing = { default = "se", choices = FACINGS },
    kind = { default = "ice", choices = { "plain", "smoke", "ice", "spark" } },
    color = "#3080ff",
    riding = false,
    weapon_layer = { default = IN_FRONT, min = -2, max = 2 },
    armour_count = { default = 80, min = 0, max = 200 },
    front_share = { default = 0.11, min = 0, max = 1 }, -- of `armour_count`, when the character hides none of them
    weapon_count = { default = 7, min = 0, max = 200 },
    interval = { default = 0.2, min = 0.05, max = 1 },
    time_unit = { default = 0.05, min = 0.01, max = 0.2 },
    size = { default = 44, min = 2, max = 48 },
    stand_in = true,
  },

  knight.body(FACINGS),
  knight.sword,
  -- Nothing hides a glow, so a glow from the armour would wash the character out.
  shimmer("armour", fx.mask("images/armour.png"), function(e) return is_turned_away(e) and IN_FRONT or BEHIND end, 0),
  shimmer("weapon", knight.sword_mask, knight.weapon_layer, 0.6),

  tick = function(e, dt)
    for _ = 1, every(e.params.interval, e, dt) do
      batch(e, "armour", e.params.armour_count * (is_turned_away(e) and e.params.front_share or 1))
      batch(e, "weapon", e.params.weapon_count)
    end
  end,

  events = { turn = function(e, new_pose) e.state.pose = new_pose end },

  preview = { background = "#0a0c18", drive = knight.drive },
}
