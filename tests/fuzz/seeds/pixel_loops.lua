local function escape(x) local n = 0 while x < 9 and n < 40 do x, n = x * 2 + 0.1, n + 1 end return n end
return fx.emitter { burst = 1, pixel = function(s, p, e)
  local v = 0
  for k = 1, 8 do for _ = 1, 20 + s.v do v += escape(s.u + k + e.time) end end
  return v, v, v, 1
end }
