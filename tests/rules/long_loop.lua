-- A loop of the most passes that compile, making a table in each and keeping a few of them.
return function(p, n)
  local sum, kept = 0, {}
  for i = 1, 4096 do
    local box = { value = i % 7 }
    if box.value > n then sum += box.value end
    if i % 1000 == 0 then kept[i / 1000] = function() return box.value end end
  end
  assert(kept[1]() == 6 and kept[4]() == 3 and (n ~= 5 or sum == 6 * 585))
  return sum
end
