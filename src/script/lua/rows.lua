-- Runs a rule on each row of a buffer, through one table. Rust fills in the braces for the attributes that it uses.
local now, probe, derived, texts, numbers = ...
local read, write, max, min = buffer.readf64, buffer.writef64, math.max, math.min
local flags = {{ [false] = 0, [true] = 1 }}

return function(rule, p, e, rows, first, last, spawning)
  -- Locals are quicker than upvalues.
  local now, derived = now, derived
  now.p, now.rows, now.spawning = p, rows, spawning
  probe[3] = p
  for row = first, last, {cell} do
    now.row = row
    {load}
    rule({args})
    {save}
  end
  now.p = false
end
