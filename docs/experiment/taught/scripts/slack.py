"""Usage: slack.py PRODUCT.json REGEX [N]
Print Slack messages matching REGEX, each with the next N in file order."""
import json, re, sys
s = json.load(open(sys.argv[1]))['slack']
n = int(sys.argv[3]) if len(sys.argv) > 3 else 0
end = -1
for i, x in enumerate(s):
    u = x['Message']['User']
    text = u['text'] + ' ' + str(x.get('ThreadReplies') or '')
    if re.search(sys.argv[2], text, re.I):
        end = i + n
    if i <= end:
        print(i, x['Channel']['name'], u['timestamp'][:10], u['userId'], text)
