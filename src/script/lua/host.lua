-- The objects that scripts are handed (`p`, `e` and a preview's `host`), and the primitives that act on them.
local native = ...
local error, next, rawget, rawset, setmetatable, type = error, next, rawget, rawset, setmetatable, type
local read, write = buffer.readf64, buffer.writef64
local clone, max, min = table.clone, math.max, math.min

-- Where things are in the buffer, in bytes from a particle's row.
local ID, INDEX, U, STRAND = native.ID, native.INDEX, native.U, native.STRAND
local DRAWS, KILLED, TELEPORTED, EMITTED = native.DRAWS, native.KILLED, native.TELEPORTED, native.EMITTED
local NEIGHBOR_ROW, ID_COLUMN, SEALED = native.NEIGHBOR_ROW, native.ID_COLUMN, native.SEALED

-- The instance being stepped; and while a rule runs, its particle. Rust sets `e` and `p`, so neither is ever nil.
local now = { e = false, p = false, rows = false, row = 0, spawning = false }

local host = { now = now, modules = native.modules }
local primitives = {}
host.primitives = primitives

-- A shared value is copied into `e.shared` only when the script reads it. data/shared.rs explains how.
local shared, absent = native.SHARED, native.ABSENT_SHARED
local is_complete = false

local function complete_shared()
  is_complete = is_complete or native.complete_shared() or native.out_of_memory()
end
host.complete_shared = complete_shared

table.freeze(setmetatable(shared, table.freeze({
  __index = function(self, name)
    if absent[name] or self ~= shared or type(name) ~= "string" then return nil end
    if not native.fetch_shared(name) then native.out_of_memory() end
    return rawget(shared, name)
  end,
  __iter = function(self)
    complete_shared()
    return next, self
  end,
})))

local function wrong_self(name, method)
  error("'" .. method .. "' must be called with a colon on the current " .. name .. ", as in " .. name .. ":" .. method .. "(...)", 0)
end

local function check_self(self, owner, name, method)
  if not self or self ~= owner then wrong_self(name, method) end
end

local particle_draw, instance_draw, emit = native.particle_draw, native.instance_draw, native.emit
function primitives.draw()
  if not now.p then return instance_draw(), 2 ^ -52 end
  local rows, row = now.rows, now.row
  local draws = read(rows, row + DRAWS)
  write(rows, row + DRAWS, draws + 1)
  return particle_draw(read(rows, row + ID), draws), 2 ^ -23
end

function primitives.kill(p)
  check_self(p, now.p, "p", "kill")
  write(now.rows, now.row + KILLED, 1)
end

function primitives.teleport(p, x, y)
  check_self(p, now.p, "p", "teleport")
  if type(x) ~= "number" or type(y) ~= "number" then error("'teleport' needs two numbers, x and y", 0) end
  p.x, p.y = x, y
  write(now.rows, now.row + TELEPORTED, 1)
end

function primitives.emit(source, name, count, values)
  if values == shared then complete_shared() end
  if source and source == now.e then
    emit(name, count, values, nil, nil, nil, nil, now.p and now.row or 0)
  elseif source and source == now.p then
    local rows, row = now.rows, now.row
    emit(name, count, values, source.x, source.y, read(rows, row + U), read(rows, row + STRAND), row)
  else
    wrong_self("e", "emit")
  end
  if now.p and count >= 1 then write(now.rows, now.row + EMITTED, 1) end
end

function primitives.play(source, name, values)
  if source and source == now.e then
    native.play(name, values, now.p and now.row or nil)
  elseif source and source == now.p then
    local rows, row = now.rows, now.row
    native.play(name, values, row, source.x, source.y, read(rows, row + U), read(rows, row + STRAND))
  else
    wrong_self("e", "play")
  end
  if now.p then write(now.rows, now.row + EMITTED, 1) end
end

for _, name in { "raycast", "nearest" } do
  local ask = native[name]
  primitives[name] = function(e, ...)
    check_self(e, now.e, "e", name)
    return ask(...)
  end
end

-- By each table that stands for particles, the iterator over their neighbours.
local next_neighbor = setmetatable({}, { __mode = "k" })

function primitives.neighbors(p)
  check_self(p, now.p, "p", "neighbors")
  return next_neighbor[p], native.count_neighbors(read(now.rows, now.row + NEIGHBOR_ROW))
end

-- Only the compiler of pixel rules gives this a meaning.
function primitives.view() end

function primitives.signal(e, name, args)
  check_self(e, now.e, "e", "signal")
  native.signal(name, args)
end

function primitives.stop(e)
  check_self(e, now.e, "e", "stop")
  native.stop()
end

-- A metatable under which a name that the table lacks is an error.
local function strict(what)
  return { __index = function(known, name) native.unknown(what, name, known) end, __metatable = SEALED }
end

local Bounds, Params, Methods = strict("side of the bounds"), strict("param"), strict("method of host")

local Fields = strict("field of e")
host.sealed = { __metatable = SEALED }

-- Gives `e` for Rust to freeze, and the table behind it, its bounds and its params for Rust to fill.
function host.instance(state, methods)
  local bounds, params = setmetatable({}, Bounds), setmetatable({}, Params)
  local fields = setmetatable({
    state = state or {}, bounds = bounds, params = params, shared = shared,
    time = 0, x = 0, y = 0, rotation = 0, scale = 0, vx = 0, vy = 0, seed = 0, facing = 0, quality = 0, gpu = false,
  }, Fields)
  for name, method in methods do
    fields[name] = method
  end
  local function set(_, name, value)
    if name == "state" and type(value) == "table" then
      fields.state = value
    elseif name == "state" then
      error("'state' must be a table", 0)
    else
      error("e has no writable field '" .. tostring(name) .. "'; keep your own values in e.state", 0)
    end
  end
  -- What never changes is in `e` itself too, where it is quicker to reach.
  local e = { bounds = bounds, params = params }
  return setmetatable(e, { __index = fields, __newindex = set, __metatable = SEALED }), fields, bounds, params
end

-- A table that asks a function for what it lacks.
local function cache(find)
  return setmetatable({}, {
    __index = function(known, key)
      local found = find(key)
      known[key] = found
      return found
    end,
  })
end

local function typed(kind, number, texts)
  return if kind == "boolean" then number ~= 0 elseif kind == "string" then texts[number] else number
end

-- The iterator of `p:neighbors()`. Each neighbour has a table by its number, which reads from the neighbourhood.
local function neighbor_iterator(kinds, columns, texts)
  local numbers, column_of = {}, native.neighbor
  local function get(q, name)
    local number = numbers[q]
    if kinds[name] then
      return typed(kinds[name], column_of(number, columns[name]), texts)
    elseif name == "t" then
      return min(max(0, column_of(number, columns.age) / column_of(number, columns.lifetime)), 1)
    elseif name == "id" then
      return column_of(number, ID_COLUMN)
    end
    local names = clone(kinds)
    names.t, names.id = true, true
    native.unknown("attribute of a neighbour", name, names)
  end
  local Neighbor = { __index = get, __newindex = function() error("a neighbour is read-only", 0) end, __metatable = SEALED }
  local tables = cache(function(number)
    local q = setmetatable({}, Neighbor)
    numbers[q] = number
    return q
  end)
  return function(count, last)
    local number = if last then numbers[last] + 1 else 0
    return if number < count then tables[number] else nil
  end
end

-- The table that stands for each particle in turn. `kinds`, `offsets` and `columns` give each attribute's type and its
-- places in a row and in a store. Those in `plain` are copied to and from real fields by the loop, which is fast. The loop also sets those in
-- `derived`, which is as fast to read and has its writes checked. The others are reached in the row itself, and are
-- noted in `wanted`.
-- After `derived` it gives a table from numbers to the strings that attributes hold, and one back again.
function host.particle(emitter, kinds, offsets, columns, methods, is_beam, plain, wanted)
  local names = clone(kinds)
  names.t, names.id, names.u, names.strand = true, true, is_beam or nil, is_beam or nil
  local derived = {}
  for name, method in methods do
    -- One of the emitter's own attributes hides a method.
    if not kinds[name] then names[name], derived[name] = true, method end
  end
  local texts = cache(native.held_text)
  local numbers = cache(function(text) return native.hold_text(emitter, "an attribute", text) end)

  local function share_of_life()
    return min(max(0, read(now.rows, now.row + offsets.age) / read(now.rows, now.row + offsets.lifetime)), 1)
  end

  local function get(_, name)
    if plain[name] then
      return nil
    elseif name == "index" then
      return now.spawning and read(now.rows, now.row + INDEX) or error("'index' is only known in spawn", 0)
    elseif not names[name] then
      native.unknown("attribute", name, names)
    end
    wanted[name] = true
    if kinds[name] then
      return typed(kinds[name], read(now.rows, now.row + offsets[name]), texts)
    elseif name == "t" then
      return share_of_life()
    elseif name == "id" then
      return read(now.rows, now.row + ID) % 2 ^ 24
    end
    return read(now.rows, now.row + (name == "u" and U or STRAND))
  end

  local function set(p, name, value)
    if kinds[name] == nil then
      if names[name] or name == "index" then error("'" .. name .. "' is read-only", 0) end
      native.unknown("attribute", name, names)
    elseif type(value) ~= kinds[name] then
      error("'" .. name .. "' must be a " .. kinds[name] .. ", not " .. (value == nil and "nil" or "a " .. type(value)), 0)
    elseif kinds[name] == "string" and not rawget(numbers, value) then
      numbers[value] = native.hold_text(emitter, name, value)
      set(p, name, value)
    elseif plain[name] then
      rawset(p, name, value)
    else
      write(now.rows, now.row + offsets[name], if value == true then 1 else rawget(numbers, value) or value or 0)
      if rawget(derived, name) then derived[name] = value else wanted[name] = true end
      if rawget(derived, "t") then derived.t = share_of_life() end
    end
  end

  setmetatable(derived, { __index = get })
  local p = setmetatable({}, { __index = derived, __newindex = set, __metatable = SEALED })
  next_neighbor[p] = neighbor_iterator(kinds, columns, texts)
  return p, derived, texts, numbers
end

function host.preview(bounds)
  local preview = { bounds = bounds }
  for _, name in native.HOST_METHODS do
    local command = native["host_" .. name]
    preview[name] = function(self, ...)
      if self ~= preview then wrong_self("host", name) end
      command(...)
    end
  end
  -- A preview often sets the same values in every step.
  local set, last = preview.set, {}
  function preview.set(self, name, value)
    if self == preview and value ~= nil and last[name] == value then return end
    set(self, name, value)
    last[name] = if type(value) == "table" then nil else value
  end
  return setmetatable(preview, Methods)
end

return host
