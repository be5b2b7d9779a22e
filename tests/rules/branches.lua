-- Values of different kinds meet after a branch.
local function classify(n)
  if n < 2 then return end
  if n < 5 then return "small", n end
  return "large", -n
end

return function(p, n)
  local kind, value = classify(n)
  assert((kind == nil) == (n < 2) and (kind == "large") == (n >= 5))
  assert(type(value) == (n < 2 and "nil" or "number"))
  local chosen
  if n % 2 == 0 then chosen = math.sin elseif n % 3 == 0 then chosen = math.cos else chosen = math.sqrt end
  return chosen(n) + (value or 100) + (if n > 7 then 1 elseif n > 3 then 2 else 3)
end
