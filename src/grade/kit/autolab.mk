# Autolab runs this for each submission, in a container of its own. The archive holds the secret,
# so it goes before the student's code is compiled.
all:
	@test ! -f autograde.tar || { tar -xmf autograde.tar && rm autograde.tar; }
	@sh lab/src/grade/kit/autolab.sh
