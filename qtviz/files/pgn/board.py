"""A board for reading a main line, where python-chess's own spends most of its time on history."""

from collections.abc import Iterator
from typing import Self

import chess
from chess import BB_ALL, BB_BACKRANKS, BB_RANK_1, BB_RANK_4, BB_RANK_5, BB_RANK_8


class ForwardBoard(chess.Board):
    """Parses and plays moves as `chess.Board` does, but cannot take them back or count to fifty.

    Only plain moves take a short cut: castling, promotion and en passant are left to the base.
    """

    @classmethod
    def at(cls, start: chess.Board) -> Self:
        board = cls(chess960=start.chess960)
        if start != board:
            board.set_fen(start.fen(en_passant="fen"))
        return board

    def generate_legal_moves(
        self, from_mask: int = BB_ALL, to_mask: int = BB_ALL
    ) -> Iterator[chess.Move]:
        turn, occupied = self.turn, self.occupied
        ours, target = self.occupied_co[turn], to_mask.bit_length() - 1
        movers = from_mask & ours
        pawns = movers & self.pawns
        if (
            to_mask.bit_count() != 1
            or to_mask & ours
            or from_mask == BB_ALL
            or (pawns and (pawns != movers or to_mask & BB_BACKRANKS or target == self.ep_square))
            or (movers & self.kings and self.castling_rights & ours)
        ):
            return super().generate_legal_moves(from_mask, to_mask)
        if pawns and not to_mask & occupied:
            behind = to_mask >> 8 if turn else to_mask << 8
            if not behind & occupied and to_mask & (BB_RANK_4 if turn else BB_RANK_5):
                behind = behind >> 8 if turn else behind << 8
            movers &= behind
        else:
            movers &= self.attackers_mask(turn, target)
        moves, king = [], self.kings & ours
        while movers:
            origin = movers & -movers
            movers ^= origin
            refuge = target if origin == king else king.bit_length() - 1
            if not self.attackers_mask(not turn, refuge, occupied ^ origin | to_mask) & ~to_mask:
                moves.append(chess.Move(origin.bit_length() - 1, target))
        return iter(moves)

    def push(self, move: chess.Move) -> None:
        turn, origin, target = self.turn, 1 << move.from_square, 1 << move.to_square
        path, pawn = origin | target, origin & self.pawns
        home = BB_RANK_1 if turn else BB_RANK_8
        if (
            origin == target
            or move.promotion
            or self.castling_rights & (path | home if origin & self.kings else path)
            or (pawn and move.to_square == self.ep_square)
        ):
            super().push(move)
            return
        if target & self.occupied:
            self._remove_piece_at(move.to_square)
        if pawn:
            self.pawns ^= path
        elif origin & self.knights:
            self.knights ^= path
        elif origin & self.bishops:
            self.bishops ^= path
        elif origin & self.rooks:
            self.rooks ^= path
        elif origin & self.queens:
            self.queens ^= path
        else:
            self.kings ^= path
        self.occupied ^= path
        self.occupied_co[turn] ^= path
        leap = pawn and abs(move.to_square - move.from_square) == 16
        self.ep_square = (move.to_square + move.from_square) // 2 if leap else None
        self.fullmove_number += not turn
        self.turn = not turn
