package redisstore

import "github.com/redis/go-redis/v9"

// The scripts take awardKeys, and keep to the Lua that miniredis also runs.
// Each reads all that it needs before its first write, since a script that
// fails is not rolled back.

// takeScript serves several awards of one strategy, each with its first three
// keys and four arguments: its slots in all, how many may be locked, the highest
// that may go, and how many are wanted. For each it returns the first and last
// slot of every span that it locked, or -1 if a key is missing.
//
// A slot is the total less what is left after its DECR. If that one is locked, or
// the one before it is not, the counter was wrong or a lower slot was freed: the
// locks are then recounted and the lowest free slot goes, so that a counter set
// by hand neither skips slots nor reads as sold out. Past the end of the locks all
// slots are free, so there they are locked eight at a time.
var takeScript = redis.NewScript(`
local function take(counter, size, locks, total, limit, highest, wanted)
	local left, known = tonumber(redis.call('GET', counter) or ''), tonumber(redis.call('GET', size) or '')
	if not left or not known or redis.call('GETBIT', locks, 0) == 0 then return -1 end
	local held, spans, last = known - left, {}, 0
	local recounted = not (held >= 0 and held <= total and held % 1 == 0) or redis.call('GETBIT', locks, held) == 0
	if recounted then held = redis.call('BITCOUNT', locks) - 1 end
	while wanted > 0 and held < limit do
		local slot, count = held + 1, 1
		local bytes = math.floor(math.min(wanted, highest - held) / 8)
		if bytes > 0 and slot % 8 == 0 and redis.call('STRLEN', locks) == slot / 8 and (not recounted or last == held) then
			redis.call('APPEND', locks, string.rep('\255', bytes))
			count = 8 * bytes
		elseif recounted or slot > highest or redis.call('SETBIT', locks, slot, 1) == 1 then
			if not recounted then held, last, recounted = redis.call('BITCOUNT', locks) - 1, 0, true end
			slot = redis.call('BITPOS', locks, 0, math.floor(last / 8))
			if slot > highest then break end
			redis.call('SETBIT', locks, slot, 1)
		end
		if spans[#spans] ~= slot - 1 then
			spans[#spans + 1] = slot
			spans[#spans + 1] = slot
		end
		held, wanted, last = held + count, wanted - count, slot + count - 1
		spans[#spans] = last
	end
	if total ~= known then redis.call('SET', size, total) end
	if recounted then
		redis.call('SET', counter, total - held)
	elseif left ~= total - held then
		redis.call('DECRBY', counter, left - (total - held))
	end
	return spans
end
local taken = {}
for i = 1, #KEYS / 3 do
	local k, a = 3 * i - 2, 4 * i - 3
	taken[i] = take(KEYS[k], KEYS[k + 1], KEYS[k + 2], tonumber(ARGV[a]), tonumber(ARGV[a + 1]), tonumber(ARGV[a + 2]), tonumber(ARGV[a + 3]))
end
return taken`)

// freeScript unlocks the slots in ARGV and counts those that were locked back in.
var freeScript = redis.NewScript(`
if not tonumber(redis.call('GET', KEYS[1]) or '') or redis.call('GETBIT', KEYS[3], 0) == 0 then return 0 end
local freed = 0
for _, slot in ipairs(ARGV) do freed = freed + redis.call('SETBIT', KEYS[3], slot, 0) end
return redis.call('INCRBY', KEYS[1], freed)`)

// restoreScript adds the locks in the bitmap ARGV[2] to those that are there,
// and recounts an award that has ARGV[1] slots.
var restoreScript = redis.NewScript(`
redis.call('SET', KEYS[4], ARGV[2])
redis.call('BITOP', 'OR', KEYS[3], KEYS[3], KEYS[4])
redis.call('DEL', KEYS[4])
redis.call('SET', KEYS[2], ARGV[1])
redis.call('SET', KEYS[1], tonumber(ARGV[1]) - redis.call('BITCOUNT', KEYS[3]) + 1)
return 1`)

// inspectScript returns left, total, the count of locks, the first free slot and
// the bitmap from byte ARGV[1] on; or -1 if a key is missing.
var inspectScript = redis.NewScript(`
local left, total = tonumber(redis.call('GET', KEYS[1]) or ''), tonumber(redis.call('GET', KEYS[2]) or '')
if not left or not total or redis.call('GETBIT', KEYS[3], 0) == 0 then return -1 end
local tail = ''
if redis.call('STRLEN', KEYS[3]) > tonumber(ARGV[1]) then tail = redis.call('GETRANGE', KEYS[3], ARGV[1], -1) end
return {left, total, redis.call('BITCOUNT', KEYS[3]) - 1, redis.call('BITPOS', KEYS[3], 0), tail}`)
