-- Each pass takes the particle's next draw, and what follows takes the one after.
return function(p, n)
  local tries = 0
  repeat
    tries += 1
  until math.random(6) == 6
  assert(tries >= 1)
  return tries * 100 + math.random(50)
end
