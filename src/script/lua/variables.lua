-- Saves the contents of all that a script can reach, and puts them back in place. Returns the two functions for that.
--
-- `probe` makes a function of the script report its upvalues, or set one. `classify` says whether a function is the
-- script's (true), has no state (false), or has a state that can't be saved (nil).
local probe, classify, SEALED, natives = ...
local getmetatable, next, rawequal, rawget, rawset, type = getmetatable, next, rawequal, rawget, rawset, type
local isfrozen, pack = table.isfrozen, table.pack

-- About the bytes that a saved object takes, and that each of its entries does.
local OBJECT, ENTRY = 128, 48
local HAS_CONTENTS = { table = true, ["function"] = true, buffer = true, thread = true }

local is_scripted = setmetatable({}, { __mode = "k" })
for _, native in ipairs(natives) do
  if type(native) == "function" then is_scripted[native] = false end
end

local function differ(a, b)
  if rawequal(a, b) then return a == 0 and 1 / a ~= 1 / b end
  return rawequal(a, a) or rawequal(b, b)
end

local function upvalues_of(scripted)
  probe[1] = true
  local found = pack(pcall(scripted))
  probe[1] = false
  return found
end

-- Saves what `roots` lead to, and the states in the instances' tables of `fields`. A table that is as it was in the
-- `last` save shares that save's copy. `skipped` are left out. Gives nothing if there is more to look at than `most`
-- bytes; or else the save, the bytes of its new copies, and whether it has left out nothing that can change.
local function save(roots, fields, skipped, last, most)
  local copies, metatables, states = {}, {}, {}
  local earlier = if last then last.copies else {}
  local queue, seen, bytes, is_whole = {}, 0, 0, true
  for _, object in skipped do
    copies[object] = false
  end
  local function visit(value)
    if copies[value] == nil then
      copies[value] = false
      queue[#queue + 1] = value
    end
  end
  for _, root in roots do
    visit(root)
  end
  for _, own in fields do
    states[own] = own.state
    visit(own.state)
  end

  local function save_table(object)
    local metatable = getmetatable(object)
    if rawequal(metatable, SEALED) then return end
    if type(metatable) == "table" then
      metatables[object] = metatable
      visit(metatable)
    end
    local copy, count = earlier[object], 0
    for key, value in next, object do
      count += 1
      if HAS_CONTENTS[type(key)] then visit(key) end
      if HAS_CONTENTS[type(value)] then visit(value) end
      if copy and (not rawequal(copy[key], value) or value == 0) and differ(copy[key], value) then copy = nil end
    end
    seen += count * ENTRY
    if isfrozen(object) or seen > most then return end
    if not copy or copy[probe] ~= count then
      -- No script has the probe, so it can be the key of the count.
      copy = table.create(rawlen(object))
      for key, value in next, object do
        copy[key] = value
      end
      copy[probe] = count
      bytes += count * ENTRY
    end
    copies[object] = copy
  end

  local function save_function(object)
    if is_scripted[object] == nil then is_scripted[object] = classify(object) end
    is_whole = is_whole and is_scripted[object] ~= nil
    if not is_scripted[object] then return end
    local upvalues = upvalues_of(object)
    for index = 3, upvalues.n do
      if HAS_CONTENTS[type(upvalues[index])] then visit(upvalues[index]) end
    end
    copies[object] = upvalues
    seen += upvalues.n * ENTRY
    bytes += upvalues.n * ENTRY
  end

  for _, object in ipairs(queue) do
    local kind = type(object)
    if kind == "table" then
      save_table(object)
    elseif kind == "function" then
      save_function(object)
    elseif kind == "buffer" then
      seen += buffer.len(object)
      copies[object] = seen <= most and buffer.tostring(object)
      bytes += if rawequal(copies[object], earlier[object]) then 0 else buffer.len(object)
    else
      is_whole = false
    end
    seen += OBJECT
    if seen > most then return end
  end
  return { copies = copies, metatables = metatables, states = states }, bytes + #queue * OBJECT, is_whole
end

local function restore_table(object, copy, metatable)
  -- A frozen table can't be thawed.
  if isfrozen(object) then return end
  for key in next, object do
    if copy[key] == nil then rawset(object, key, nil) end
  end
  for key, value in next, copy do
    if not rawequal(key, probe) and differ(rawget(object, key), value) then rawset(object, key, value) end
  end
  if not rawequal(getmetatable(object), metatable) then pcall(setmetatable, object, metatable) end
end

local function restore_function(object, upvalues)
  local now = upvalues_of(object)
  for index = 3, upvalues.n do
    if differ(now[index], upvalues[index]) then
      probe[1], probe[2] = index - 2, upvalues[index]
      pcall(object)
      probe[1], probe[2] = false, false
    end
  end
end

local function restore(saved)
  for own, state in saved.states do
    if not rawequal(own.state, state) then rawset(own, "state", state) end
  end
  for object, copy in next, saved.copies do
    local kind = copy and type(object)
    if kind == "table" then
      restore_table(object, copy, saved.metatables[object])
    elseif kind == "function" then
      restore_function(object, copy)
    elseif kind == "buffer" then
      buffer.writestring(object, 0, copy)
    end
  end
end

return save, restore
