return { blow = function(p, dt) p.vx = p.vx + 50 * dt end }
