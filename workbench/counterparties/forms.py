from typing import Any

from django import forms

from journal.domain.ids import is_id


class IdsField(forms.Field):
    """Ticked boxes, or one field with spaces between, since a form may have only 1,000 fields."""

    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[int]:
        texts = [text for each in value or () for text in each.split()]
        if not all(map(is_id, texts)):
            raise forms.ValidationError("These are not the numbers of exceptions.")
        return list(dict.fromkeys(map(int, texts)))


def _version(required: bool = True) -> forms.Field:
    return forms.IntegerField(min_value=0, max_value=2**62, required=required)


class ContactsForm(forms.Form):
    counterparty = forms.CharField(strip=False)
    addresses = forms.CharField(required=False, max_length=4000)
    answer_hours = forms.IntegerField()


class SelectionForm(forms.Form):
    ids = IdsField(required=False)
    matching = forms.CharField(required=False, max_length=2000)
    version = _version(required=False)
    counterparty = forms.CharField(required=False, strip=False)


class BreaksForm(forms.Form):
    counterparty = forms.CharField(strip=False)
    ids = IdsField()


class SendForm(BreaksForm):
    version = _version()
    message = forms.CharField(required=False)
    how = forms.ChoiceField(choices=[("mail", "By e-mail"), ("self", "I have sent it myself")])


class AnswerForm(BreaksForm):
    note = forms.CharField(required=False)


class AttachForm(forms.Form):
    file = forms.FileField(allow_empty_file=True)
    note = forms.CharField(required=False)
    answer_of = forms.CharField(required=False, strip=False)
