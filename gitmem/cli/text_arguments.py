"""Arguments that start with a hyphen and are text all the same."""

import re

import click

_SENTENCE = re.compile(r"-[^\s=]*\s")


class TextCommand(click.Command):
    """Takes "--no-verify skips the hooks" for text: no option's name has a space in it."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        valued = {
            name
            for option in self.params
            if isinstance(option, click.Option) and not option.is_flag
            for name in option.opts
        }
        options: list[str] = []
        texts: list[str] = []
        rest = iter(args)
        for argument in rest:
            if argument == "--":
                texts += rest
            elif argument in valued:
                value = next(rest, None)
                if value is None:
                    return super().parse_args(ctx, args)
                options += [argument, value]
            elif _SENTENCE.match(argument) or argument == "-" or not argument.startswith("-"):
                texts.append(argument)
            else:
                options.append(argument)
        has_sentence = any(map(_SENTENCE.match, texts))
        return super().parse_args(ctx, [*options, "--", *texts] if has_sentence else args)
