-- Joins an emitter's behaviors and its own rules into one rule of each kind. This is part of the prelude, so it keeps to
-- what compiles. `read/behaviors.rs` has checked all that it is given.
local native, rgba = ...
local hash, view = native.hash, native.view
local error, freeze, setmetatable, tostring, type = error, table.freeze, setmetatable, tostring, type

local function color_table(r, g, b, a)
  return { r = r, g = g, b = b, a = a or 1 }
end

-- Each form of param has a function that resolves what a source gave. `progress` gives the particle's place on a curve,
-- and `share` its draw for a range. The result is nil if the source gave a wrong value.
local FORMS = {}

function FORMS.number(progress, share, p, e, low, high)
  if type(low) == "table" and low.kind == "curve" then return low(progress(p)) end
  if type(low) == "table" and low.kind == "range" then low, high = low[1], low[2] end
  if type(low) ~= "number" then return nil end
  return if high then low + (high - low) * share(p, e) else low
end

function FORMS.color(progress, share, p, e, first, green, blue, alpha)
  if type(first) == "number" then return green and blue and color_table(first, green, blue, alpha) end
  if type(first) == "table" and first.kind == "gradient" then return color_table(first(progress(p))) end
  if type(first) == "table" and first.kind == "range" then
    local from, to, mix = color_table(rgba(first[1])), color_table(rgba(first[2])), share(p, e)
    local function part(name) return from[name] + (to[name] - from[name]) * mix end
    return color_table(part "r", part "g", part "b", part "a")
  end
  return first and color_table(rgba(first))
end

function FORMS.pair(_, _, _, _, x, y)
  if type(x) == "table" then return x end
  return x and y and { x, y }
end

function FORMS.plain(_, _, _, _, value)
  return value
end

local function of_life(p) return p.t end
local function along_beam(p) return p.u end

-- The function of `p` and `e` that gives a param whose value varies. `given` is the script's value, or the name of one of
-- the effect's params. `salt` tells its draws from those of other params.
local function reader(form, given, is_param, salt, is_beam, complaint)
  local resolve, progress = FORMS[form], if is_beam then along_beam else of_life
  local function share(p, e) return hash(p.id, e.seed, salt) end
  local source = given
  if is_param then
    source = function(e) return e.params[given] end
  elseif type(given) ~= "function" then
    source = function() return given end
  end
  return function(p, e)
    local value = resolve(progress, share, p, e, source(e))
    if value == nil then error(complaint, 0) end
    return value
  end
end

-- The function of `p` and `e` that gives a behavior's `b`. `names` has the name of each param under that name, and
-- `readers` is nil if all the values are `fixed`.
local function values_of(name, names, fixed, readers)
  local function unknown(_, param)
    if not names[param] then error("the behavior '" .. name .. "' has no param '" .. tostring(param) .. "'", 0) end
    return nil
  end
  freeze(setmetatable(fixed, { __index = unknown }))
  if not readers then return function() return fixed end end
  local Values = {
    __index = function(b, param)
      local read = readers[param]
      if read then return read(b[1], b[2]) end
      return fixed[param]
    end,
  }
  return function(p, e) return setmetatable({ p, e }, Values) end
end

-- A behavior's rule as an emitter's rule. `has_second` is for the rules that take `dt` or `hit` before `e`.
local function bind(rule, values, has_second)
  if has_second then return function(p, second, e) rule(p, second, e, values(p, e)) end end
  return function(p, e) rule(p, e, values(p, e)) end
end

local function both(first, second)
  return function(...)
    first(...)
    second(...)
  end
end

-- The `s:below` of the pixel rule that comes after `rule`. `below` is the one that `rule` itself gets, or nil for the
-- texture times the colour. An emitter's own rule has no `values`.
local function pixel_layer(rule, values, below)
  return function(s, u, v)
    local moved, is_inside, p, e = view(s, u, v, below)
    local r, g, b, a = rule(moved, p, e, values and values(p, e))
    if r and is_inside then return r, g, b, a or 1 end
    return 0, 0, 0, 0
  end
end

-- The last pixel rule of a chain, as the rule that is compiled.
local function pixel_rule(rule, values, below)
  return function(s, p, e) return rule((view(s, nil, nil, below)), p, e, values and values(p, e)) end
end

return { reader = reader, values_of = values_of, bind = bind, both = both, pixel_layer = pixel_layer, pixel_rule = pixel_rule }
