local params, children = {}, {}
for k = 1, 9 do params["p" .. k] = { choices = table.create(9, ("a"):rep(99)) } end
for k = 1, 9 do
  children["c" .. k] = fx.effect { params = params, fx.emitter { burst = 9, trail = { duration = 9 } },
    fx.beam { name = "b", from = { 0, 0 }, to = { 9, 9 }, nodes = 9, strands = 2 } }
end
return fx.effect { children = children, tick = function(e) for k = 1, 9 do e:play("c" .. k) end end }
